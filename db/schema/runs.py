"""Runs and what they predict."""

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    Float,
    Integer,
    LargeBinary,
    Table,
    Text,
)

from db.schema.base import Moment, metadata, now, part_of

runs = Table(
    "runs",
    metadata,
    Column("id", Integer, primary_key=True),
    part_of("dataset"),
    Column("model", Text, nullable=False),
    Column("active", Boolean, nullable=False),
    Column("intent_ids", JSON, nullable=False),  # of the model's outputs; merged intents repeat
    Column("about", JSON, nullable=False),
    Column("label_mark", Integer, nullable=False),  # the last log entry that it saw
    Column("turn_mark", Integer, nullable=False),  # the last turn that it has scored
    Column("created_at", Moment, nullable=False, default=now),
    sqlite_autoincrement=True,
)

weights = Table(
    "weights",
    metadata,
    part_of("run", primary_key=True),
    Column("file", LargeBinary, nullable=False),
)

predictions = Table(
    "predictions",
    metadata,
    part_of("run", primary_key=True),
    # No foreign key: checking one would scan this table for each turn deleted. The rows go with their run.
    Column("turn_id", Integer, primary_key=True),
    Column("intent_id", Integer, nullable=False),
    Column("confidence", Float, nullable=False),
    Column("gate", Float),
    Column("shift", Float),
    Column("seen_intent_id", Integer),  # the turn's label when the run was trained
    # From a model that never saw the sample, asked with and without the history; see analysis.kinds.
    Column("fair_intent_id", Integer),
    Column("alone_intent_id", Integer),
    Column("gain", Float),
    Column("loss", Float),
    sqlite_with_rowid=False,
)
