"""The display names of topics. Which topic an intent has is stored with the intent."""

from sqlalchemy import JSON, Column, Table, Text

from db.schema.base import metadata, part_of

topics = Table(
    "topics",
    metadata,
    part_of("dataset", primary_key=True),
    Column("name", Text, primary_key=True),
    Column("display_names", JSON, nullable=False),  # by language
)
