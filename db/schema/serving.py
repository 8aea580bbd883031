"""Defines the tables of the served run, and of the cases that it must pass."""

from sqlalchemy import JSON, Boolean, Column, Integer, Table, Text

from db.schema.base import Moment, Wording, intent_column, metadata, now, numbered_table, part_of

# A row records that a run began to be served. A dataset's last row names its served run.
servings = numbered_table(
    "servings",
    part_of("dataset"),
    part_of("run"),
    Column("chosen", Boolean, nullable=False),  # whether a person went back to it, or asked for an outside model
    Column("best_run", Integer, nullable=False),  # on validation, of those served since a person last asked for one
    Column("created_at", Moment, nullable=False, default=now),
)

# This is what the guard decided about a new run.
verdicts = Table(
    "verdicts",
    metadata,
    part_of("run", primary_key=True),
    Column("outcome", Text, nullable=False),  # see db.models.runs.Outcome
    Column("reason", Wording, nullable=False),
)

# A case that was made from a sample follows that sample's words and label. Its own copies outlast the sample.
cases = numbered_table(
    "cases",
    part_of("dataset"),
    Column("turns", JSON, nullable=False),  # a list of [speaker, text], of which the last is classified
    intent_column("intent_id", nullable=False),
    Column("turn_id", Integer),  # it has no foreign key, since it may outlive its turn
    Column("from_test", Boolean, nullable=False),  # if so, it has no bearing on which run is served
)
