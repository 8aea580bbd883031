"""Defines the table of how imports differ from what came before them."""

from sqlalchemy import JSON, Boolean, Column, Table

from db.schema.base import metadata, part_of

# Files that were imported in one go have one row, under the first of their imports.
news = Table(
    "news",
    metadata,
    part_of("import", primary_key=True),
    Column("found", JSON(none_as_null=True)),  # see db.news.records.Record
    Column("dismissed", Boolean, nullable=False),
)
