"""The dialogues that are pinned for the demo and the report."""

from sqlalchemy import JSON, Column, Integer, Table, Text

from db.schema.base import metadata, part_of

pins = Table(
    "pins",
    metadata,
    Column("id", Integer, primary_key=True),
    part_of("dataset"),
    Column("position", Integer, nullable=False),
    Column("caption", Text, nullable=False),
    Column("source", Text),  # the address of the stored samples that it shows or continues, whose labels count
    Column("dialogues", JSON, nullable=False),  # one, or two side by side; each a list of [speaker, text]
    Column("intent_ids", JSON, nullable=False),  # an item for each of those turns; 0 where it has no label
    sqlite_autoincrement=True,  # an address never comes to mean another pin
)
