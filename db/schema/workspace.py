"""Defines the tables of the workspace's own record, and who may use it."""

from sqlalchemy import JSON, Column, Float, MetaData, Table, Text

from db.schema.base import Moment, Wording, metadata, now, numbered_table, part_of

version = Table("gisnn_version", MetaData(), Column("version_num", Text))
"""This table is Alembic's, so it stands apart from the schema that Alembic builds."""

# This table has one row.
workspace = Table(
    "workspace",
    metadata,
    Column("secret", Text, nullable=False),  # signs the cookies
    Column("edition", Text, nullable=False),  # changes when a backup is restored
    Column("revision", Text, nullable=False),  # changes with every write that a count or a list could show
)

accounts = numbered_table(
    "accounts",
    Column("name", Text, nullable=False, unique=True),
    Column("role", Text, nullable=False),
    Column("password_hash", Text, nullable=False),
    Column("created_at", Moment, nullable=False, default=now),
)

# Each signed-in browser has one, and each account may have one for the API.
tokens = Table(
    "tokens",
    metadata,
    Column("digest", Text, primary_key=True),  # the token itself is never stored
    part_of("account"),
    Column("expires_at", Moment),  # null for the API's
)

jobs = numbered_table(
    "jobs",
    part_of("dataset"),
    Column("task", Text, nullable=False),
    Column("options", JSON, nullable=False),
    Column("status", Text, nullable=False),  # see db.workspace.jobs.Status
    Column("share", Float, nullable=False),
    Column("step", Wording, nullable=False),  # what it is doing, or why it failed
    Column("process", JSON, nullable=False),
    Column("created_at", Moment, nullable=False, default=now),
)
