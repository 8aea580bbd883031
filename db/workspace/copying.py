"""Copies rows between two workspaces of one version, whatever that is and whichever databases hold them."""

import warnings
from collections.abc import Collection, Iterator, Sequence

from sqlalchemy import JSON, Connection, LargeBinary, MetaData, Row, Table, Text, cast, delete, func, insert, select
from sqlalchemy.exc import SAWarning

from db.backends import Backend, SQLite
from db.schema.workspace import version

_TOGETHER, _TOGETHER_BYTES = 20_000, 2**24


def copy_tables(
    origin: Backend,
    source: Connection,
    backend: Backend,
    target: Connection,
    *,
    keep: Collection[str] = (),
    checked: bool = False,
) -> None:
    """Replaces the rows of every table of the target but those to `keep`. Ids stay, and none is given out again.

    Each value is read on the way, which finds damaged ones. A file that has been `checked` against its checksum needs
    none of that, so SQLite copies its rows by itself, several times as fast. The target's constraints apply to both.
    """
    schema = (
        origin.attach_to(target) if checked and isinstance(origin, SQLite) and isinstance(backend, SQLite) else None
    )
    theirs = {table.name: table for table in _tables(source)}
    own = [table for table in _tables(target) if table.name not in (version.name, *keep)]
    last_ids = [origin.last_ids(source), backend.last_ids(target)]
    for table in reversed(own):
        if table.name not in ("labels", "span_log"):  # which go only with their turns
            target.execute(delete(table))
    for table in own:
        if schema:
            attached = table.to_metadata(MetaData(), schema=schema)
            target.execute(insert(table).from_select(table.c.keys(), select(attached).order_by(*attached.primary_key)))
        else:
            for rows in _batches(source, theirs[table.name], table.c.keys()):
                backend.insert_rows(target, table, table.c.keys(), rows)
        if "id" in table.c:
            highest = target.scalar(select(func.max(table.c.id))) or 0
            if last := max(highest, *(ids.get(table.name, 0) for ids in last_ids)):
                backend.set_last_id(target, table.name, last)
    backend.survey(target, *own)


def _batches(connection: Connection, table: Table, names: Sequence[str]) -> Iterator[Sequence[Row]]:
    columns = [table.c[name] for name in names]
    query = select(*(cast(one, Text) if isinstance(one.type, Text) else one for one in columns))
    query = query.order_by(*table.primary_key).execution_options(yield_per=_rows_together(connection, table))
    return connection.execute(query).partitions()


def _rows_together(connection: Connection, table: Table) -> int:
    """Says how many rows to copy at a time, so that even the table's largest fit in memory."""
    binary = [column for column in table.c if isinstance(column.type, LargeBinary)]
    largest = sum(connection.scalar(select(func.max(func.length(column)))) or 0 for column in binary)
    return min(_TOGETHER, max(_TOGETHER_BYTES // (largest + 1), 1))


def stored_tables(connection: Connection) -> list[Table]:
    """Gives the tables as the database has them, each after those that it refers to."""
    stored = MetaData()
    with warnings.catch_warnings(action="ignore", category=SAWarning):  # about indexes on expressions
        stored.reflect(connection)
    return stored.sorted_tables


def _tables(connection: Connection) -> list[Table]:
    """Gives the stored tables, with JSON taken as the text that it is stored as."""
    tables = stored_tables(connection)
    for column in (column for table in tables for column in table.c if isinstance(column.type, JSON)):
        column.type = Text()
    return tables
