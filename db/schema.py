"""The core tables. A change here needs a migration in `migrations/versions`."""

from datetime import UTC, datetime

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    DateTime,
    Dialect,
    Float,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    TypeDecorator,
    UniqueConstraint,
)

metadata = MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
    }
)


class Moment(TypeDecorator[datetime]):
    """A time, stored in UTC. SQLite would otherwise drop the offset without converting."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value.astimezone(UTC).replace(tzinfo=None) if value and value.tzinfo else value

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


def now() -> datetime:
    return datetime.now(UTC)


def part_of(table: str, *, primary_key: bool = False) -> Column[int]:
    """A reference to the row that owns this one, and whose deletion takes it along."""
    key = ForeignKey(f"{table}s.id", ondelete="CASCADE")
    return Column(f"{table}_id", Integer, key, nullable=False, primary_key=primary_key)


def intent_column(name: str, *, nullable: bool = True) -> Column[int]:
    return Column(
        name, Integer, ForeignKey("intents.id", deferrable=True, initially="DEFERRED"), nullable=nullable
    )


datasets = Table(
    "datasets",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", Text, nullable=False, unique=True),
    Column("created_at", Moment, nullable=False, default=now),
    sqlite_autoincrement=True,
)

intents = Table(
    "intents",
    metadata,
    Column("id", Integer, primary_key=True),
    part_of("dataset"),
    Column("name", Text, nullable=False),
    UniqueConstraint("dataset_id", "name"),
)

dialogues = Table(
    "dialogues",
    metadata,
    Column("id", Integer, primary_key=True),
    part_of("dataset"),
    Column("name", Text, nullable=False),  # the file's id for it, made unique
    Column("fingerprint", Text, nullable=False),  # as it was imported
    Column("named_fingerprint", Text),  # as it is exported, if `name` is not the file's id
    Column("meta", JSON(none_as_null=True)),
    UniqueConstraint("dataset_id", "name"),
)

turns = Table(
    "turns",
    metadata,
    Column("id", Integer, primary_key=True),  # rises through a dialogue, and from dialogue to dialogue
    part_of("dataset"),
    part_of("dialogue"),
    Column("position", Integer, nullable=False),
    Column("speaker", Text, nullable=False),
    Column("text", Text, nullable=False),
    Column("target", Boolean, nullable=False),
    Column("split", Text, nullable=False),  # its dialogue's
    intent_column("intent_id"),  # the current label, kept in step with the log
    intent_column("imported_intent_id"),  # the first label that a file gave
    Column("meta", JSON(none_as_null=True)),
    UniqueConstraint("dialogue_id", "position"),
    Index(None, "dataset_id"),
)

# Append-only: a trigger refuses updates, and deletes while the turn exists.
labels = Table(
    "labels",
    metadata,
    Column("id", Integer, primary_key=True),
    part_of("turn"),
    intent_column("intent_id"),  # null in an entry that undoes another
    Column("undoes", Integer),
    Column("source", Text, nullable=False),  # "import" or "person"
    Column("annotator", Text),
    intent_column("suggested_intent_id"),
    Column("event", Text, unique=True),  # chosen by the writer, so that a repeated write does nothing
    Column("created_at", Moment, default=now),  # null where a file did not say
    Index(None, "turn_id"),
    sqlite_autoincrement=True,
)

lexicons = Table(
    "lexicons",
    metadata,
    part_of("dataset", primary_key=True),
    Column("title", Text, primary_key=True),
    Column("size", Integer, nullable=False),
    Column("names", Text, nullable=False),  # one a line
)

runs = Table(
    "runs",
    metadata,
    Column("id", Integer, primary_key=True),
    part_of("dataset"),
    Column("model", Text, nullable=False),
    Column("active", Boolean, nullable=False),
    Column("intent_ids", JSON, nullable=False),  # in the order of the model's outputs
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

jobs = Table(
    "jobs",
    metadata,
    Column("id", Integer, primary_key=True),
    part_of("dataset"),
    Column("task", Text, nullable=False),
    Column("options", JSON, nullable=False),
    Column("status", Text, nullable=False),  # waiting, running, done, failed or cancelled
    Column("share", Float, nullable=False),
    Column("step", Text, nullable=False),  # what it is doing, or why it failed
    Column("process", JSON, nullable=False),
    Column("created_at", Moment, nullable=False, default=now),
    sqlite_autoincrement=True,
)
