"""Background work."""

from sqlalchemy import (
    JSON,
    Column,
    Float,
    Integer,
    Table,
    Text,
)

from db.schema.base import Moment, metadata, now, part_of

jobs = Table(
    "jobs",
    metadata,
    Column("id", Integer, primary_key=True),
    part_of("dataset"),
    Column("task", Text, nullable=False),
    Column("options", JSON, nullable=False),
    Column("status", Text, nullable=False),  # waiting, running, done, failed, cancelled or superseded
    Column("share", Float, nullable=False),
    Column("step", Text, nullable=False),  # what it is doing, or why it failed
    Column("process", JSON, nullable=False),
    Column("created_at", Moment, nullable=False, default=now),
    sqlite_autoincrement=True,
)
