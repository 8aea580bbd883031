"""Imports. Each names its turns and its entries in the label log by ranges of ids; see db.imports."""

from sqlalchemy import JSON, BigInteger, Column, Integer, Table, Text

from db.schema.base import Moment, metadata, now, part_of

imports = Table(
    "imports",
    metadata,
    Column("id", Integer, primary_key=True),
    part_of("dataset"),
    Column("file", Text),  # null for all that was imported before imports were recorded
    Column("digest", BigInteger),  # of the file's ids, texts and times
    Column("created_at", Moment, nullable=False, default=now),
    Column("undone_at", Moment),
    Column("replaces_since", Moment),  # when the first of the imports that it replaced was made
    Column("dialogues", Integer, nullable=False),  # how many begin with one of its own turns
    Column("last_turn", Integer, nullable=False),  # no id up to this is given to a turn again
    Column("own_turns", JSON, nullable=False),
    Column("own_labels", JSON, nullable=False),
    Column("held_turns", JSON, nullable=False),  # those of earlier imports that its file had too
    Column("held_labels", JSON, nullable=False),
    Column("new_intents", JSON, nullable=False),  # ids, which do not follow a merge
    Column("promoted", JSON, nullable=False),  # ranges of history turns that it made samples
    Column("revised", JSON, nullable=False),  # [turn id, text before, text after]
    sqlite_autoincrement=True,
)
