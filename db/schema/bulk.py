"""Defines the record of labelling many samples at once."""

from sqlalchemy import JSON, Boolean, Column, Integer, Text

from db.schema.base import Moment, now, numbered_table, part_of

# A row is the receipt of one bulk action, and holds what it takes to undo it. See db.labelling.bulk.
bulk_actions = numbered_table(
    "bulk_actions",
    part_of("dataset"),
    Column("event", Text, nullable=False, unique=True),  # chosen by the sender, so that a repeat does nothing
    Column("annotator", Text, nullable=False),
    # The id of the intent, as in the log. It is no foreign key, so that it follows no merge and keeps no intent in use.
    Column("intent", Integer, nullable=False),
    Column("made_intent", Boolean, nullable=False),  # whether the action added that intent
    Column("own_labels", JSON, nullable=False),  # ranges of the log entries that it added
    Column("test_turns", JSON, nullable=False),  # ranges of the test samples that it left out
    Column("left_out", JSON, nullable=False),  # counts, by reason
    Column("created_at", Moment, nullable=False, default=now),
    Column("undone_at", Moment),
)
