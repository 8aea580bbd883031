"""Slots, the spans that fill them, and the spans that runs predict."""

from sqlalchemy import JSON, Column, ForeignKey, Index, Integer, Table, Text

from db.schema.base import Moment, metadata, now, numbered_table, part_of

slots = Table("slots", metadata, part_of("dataset", primary_key=True), Column("name", Text, primary_key=True))

# Each entry gives all the spans of one turn. It is append-only, and kept so by triggers, as the label log is.
span_log = numbered_table(
    "span_log",
    part_of("turn"),
    Column("text", Text),  # the turn's text at that time, which the offsets refer to
    Column("spans", JSON(none_as_null=True)),  # [start, end, slot, value] of each; null in an entry that undoes another
    Column("undoes", Integer),
    Column("source", Text, nullable=False),  # "person", "import", or "repeat" where an import gave the same again
    Column("annotator", Text),
    Column("import_id", Integer),  # the import that brought it
    Column("created_at", Moment, default=now),
    Index(None, "turn_id"),
)

# The turns whose spans are known, though they may have none. This and `spans` are kept in step with the log.
annotations = Table("annotations", metadata, part_of("turn", primary_key=True), sqlite_with_rowid=False)

spans = Table(
    "spans",
    metadata,
    Column("turn_id", Integer, ForeignKey("annotations.turn_id", ondelete="CASCADE"), primary_key=True),
    Column("start", Integer, primary_key=True),
    Column("end", Integer, nullable=False),
    Column("slot", Text, nullable=False),
    Column("value", Text),
    sqlite_with_rowid=False,
)

predicted_spans = Table(
    "predicted_spans",
    metadata,
    part_of("run", primary_key=True),
    Column("turn_id", Integer, primary_key=True),  # it has no foreign key, as in `predictions`
    Column("start", Integer, primary_key=True),
    Column("end", Integer, nullable=False),
    Column("slot", Text, nullable=False),
    Column("value", Text),
    sqlite_with_rowid=False,
)
