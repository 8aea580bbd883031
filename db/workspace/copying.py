"""Copies rows between two workspaces of one version, whatever that is and whichever databases hold them."""

import warnings
from collections.abc import Collection

from sqlalchemy import JSON, Connection, LargeBinary, MetaData, Table, Text, cast, delete, func, select
from sqlalchemy.exc import SAWarning

from db.backends import Backend
from db.schema.workspace import version

_TOGETHER, _TOGETHER_BYTES = 20_000, 2**24


def copy_tables(
    origin: Backend, source: Connection, backend: Backend, target: Connection, *, keep: Collection[str] = ()
) -> None:
    """Replaces the rows of every table of the target but those to `keep`. Ids stay, and none is given out again."""
    theirs = {table.name: table for table in _tables(source)}
    own = [table for table in _tables(target) if table.name not in (version.name, *keep)]
    last_ids = [origin.last_ids(source), backend.last_ids(target)]
    for table in reversed(own):
        if table.name not in ("labels", "span_log"):  # which go only with their turns
            target.execute(delete(table))
    for table in own:
        size = _rows_together(source, theirs[table.name])
        columns = [theirs[table.name].c[name] for name in table.c.keys()]  # noqa: SIM118
        query = select(*(cast(one, Text) if isinstance(one.type, Text) else one for one in columns))
        query = query.order_by(*theirs[table.name].primary_key).execution_options(yield_per=size)
        for rows in source.execute(query).partitions():
            backend.insert_rows(target, table, table.c.keys(), rows)
        if "id" in table.c:
            highest = target.scalar(select(func.max(table.c.id))) or 0
            if last := max(highest, *(ids.get(table.name, 0) for ids in last_ids)):
                backend.set_last_id(target, table.name, last)
    backend.survey(target, *own)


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
