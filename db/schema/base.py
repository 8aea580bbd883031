"""Defines what the tables share."""

from datetime import UTC, datetime

from sqlalchemy import Column, DateTime, Dialect, ForeignKey, Integer, MetaData, Table, Text, TypeDecorator
from sqlalchemy.schema import SchemaItem

from gisnn.messages import Message, from_json, to_json

metadata = MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
    }
)


class Moment(TypeDecorator[datetime]):
    """A Moment is a time, stored in UTC. SQLite would otherwise drop the offset without converting."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value.astimezone(UTC).replace(tzinfo=None) if value and value.tzinfo else value

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


class Wording(TypeDecorator[str]):
    """Stores a `Message` with its template and values, so that each reader can be shown it in their own language."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return to_json(value) if isinstance(value, Message) else value

    def process_result_value(self, value: str | None, dialect: Dialect) -> str | None:
        return from_json(value) if value and value.startswith('{"template": ') else value


def now() -> datetime:
    return datetime.now(UTC)


def numbered_table(name: str, *items: SchemaItem) -> Table:
    """Makes a table with an `id` column, in which no id is ever given out twice."""
    return Table(name, metadata, Column("id", Integer, primary_key=True), *items, sqlite_autoincrement=True)


def part_of(table: str, *, primary_key: bool = False) -> Column[int]:
    """Makes a reference to the row that owns this one, and whose deletion takes it along."""
    key = ForeignKey(f"{table}s.id", ondelete="CASCADE")
    return Column(f"{table}_id", Integer, key, nullable=False, primary_key=primary_key)


def intent_column(name: str, *, nullable: bool = True) -> Column[int]:
    return Column(name, Integer, ForeignKey("intents.id", deferrable=True, initially="DEFERRED"), nullable=nullable)
