"""Finds and replaces the uses of an intent in every table, and withdraws an intent that has none."""

from collections.abc import Collection
from typing import Any

from sqlalchemy import Column, ColumnElement, Connection, select, true, update

from db.data.datasets import names_in
from db.schema.data import intents, labels, turns
from db.workspace.copying import stored_tables

_LIST = "intent_ids"  # the name of any column that holds a list of intents' ids
_EVERY_ENTRY = true()


def withdraw(
    connection: Connection, dataset_id: int, ids: Collection[int], *, counted: ColumnElement[bool] = _EVERY_ENTRY
) -> list[int]:
    """Takes those of these intents that nothing uses out of the dataset, and gives their ids.

    One that labels a turn, has a former name or is in a `counted` entry of the log stays as it is. One that something
    else refers to, such as a run, is archived. A withdrawn intent keeps its row, and adding its name brings it back.
    """
    unused = set(ids) & set(names_in(connection, dataset_id))
    for column in (turns.c.intent_id, intents.c.merged_intent_id):
        unused -= _found_in(connection, column, unused)
    unused -= _found_in(connection, labels.c.intent_id, unused, counted)
    referred = {id for column in _references(connection) for id in _found_in(connection, column, unused)}
    withdrawn = sorted(unused - referred)
    connection.execute(update(intents).where(intents.c.id.in_(referred)).values(archived=True, digit=None))
    withdrawing = update(intents).where(intents.c.id.in_(withdrawn))
    connection.execute(withdrawing.values(merged_intent_id=intents.c.id, digit=None))
    return withdrawn


def replace_uses(connection: Connection, old: int, new: int) -> None:
    """Puts one intent in place of another in every table but the log."""
    for column in _references(connection):
        table = column.table
        if column.name != _LIST:
            connection.execute(update(table).where(column == old).values({column: new}))
            continue
        for ids, *key in connection.execute(select(column, *table.primary_key)).all():
            if old in (ids or ()):
                row = update(table).filter_by(**dict(zip(table.primary_key.c.keys(), key, strict=True)))
                connection.execute(row.values({column: [new if id == old else id for id in ids]}))


def _references(connection: Connection) -> list[Column[Any]]:
    """Gives the columns outside the log that hold intents' ids. It goes by their names, to cover tables added later."""
    columns = (column for table in stored_tables(connection) if table.name != labels.name for column in table.c)
    return [column for column in columns if column.name.endswith("intent_id") or column.name == _LIST]


def _found_in(connection: Connection, column: Column[Any], ids: set[int], *where: ColumnElement[bool]) -> set[int]:
    if not ids:
        return set()
    if column.name == _LIST:
        return ids & {id for listed in connection.scalars(select(column)) for id in listed or ()}
    return set(connection.scalars(select(column).distinct().where(column.in_(ids), *where)))
