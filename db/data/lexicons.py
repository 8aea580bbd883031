"""Stores a dataset's name lists, and reads the names that its labelled spans give."""

import zlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from sqlalchemy import Connection, Select, delete, func, insert, select

from db.data.datasets import Dataset
from db.queries.expressions import unindexed
from db.schema.data import lexicons, turns
from db.schema.spans import spans
from gisnn.errors import InputError
from gisnn.formats.limits import LINES


@dataclass(frozen=True)
class Change:
    """A Change holds the names that were really added to one list and removed from it, and the list's new size."""

    title: str
    added: list[str]
    removed: list[str]
    size: int


def lexicon_sizes(dataset: Dataset) -> dict[str, int]:
    query = select(lexicons.c.title, lexicons.c.size).where(lexicons.c.dataset_id == dataset.id)
    return dict(dataset.store.rows(query.order_by(lexicons.c.title)))


def read_lexicons(dataset: Dataset) -> dict[str, list[str]]:
    query = select(lexicons.c.title, lexicons.c.names).where(lexicons.c.dataset_id == dataset.id)
    return {title: names.split("\n") for title, names in dataset.store.rows(query.order_by(lexicons.c.title))}


def digest_of(lists: dict[str, list[str]]) -> int:
    """Gives a checksum of name lists, by which a run knows whether they have changed."""
    return zlib.crc32("\0".join("\n".join([title, *lists[title]]) for title in sorted(lists)).encode())


def listed_names(dataset: Dataset, title: str) -> list[str]:
    """Gives the names of one list, or none if there is no such list."""
    with dataset.store.read() as connection:
        return _names(connection, dataset.id, title)


def save_lexicons(dataset: Dataset, lists: dict[str, list[str]]) -> None:
    """Saves name lists by title. Each replaces the stored list of that title, and an empty one removes it."""
    with dataset.store.write() as connection:
        for title, names in lists.items():
            _save(connection, dataset.id, title, names)


def change_lexicon(dataset: Dataset, title: str, *, add: Sequence[str] = (), remove: Collection[str] = ()) -> Change:
    """Removes and adds names in one transaction, so what others have changed meanwhile stays.

    New names go to the front. A list begins with its first name, and ends with its last.
    """
    with dataset.store.write() as connection:
        return change_in(connection, dataset.id, title, add=add, remove=remove)


def change_in(
    connection: Connection, dataset_id: int, title: str, *, add: Sequence[str] = (), remove: Collection[str] = ()
) -> Change:
    """Does what `change_lexicon` does, within a transaction."""
    names = _names(connection, dataset_id, title)
    present = {*add, *remove}.intersection(names)
    gone = present.difference(add)
    added = [name for name in dict.fromkeys(add) if name not in present]
    names = added + ([name for name in names if name not in gone] if gone else names)
    if len(names) > LINES:
        raise InputError("A name list holds at most {most:,} names, not {count:,}.", most=LINES, count=len(names))
    if added or gone:
        _save(connection, dataset_id, title, names)
    return Change(title, added, [name for name in dict.fromkeys(remove) if name in gone], len(names))


def span_name_sizes(dataset: Dataset) -> dict[str, int]:
    """Counts the different names that the training split's spans give each slot."""
    found = _training_spans(dataset).subquery()
    return dict(dataset.store.rows(select(found.c.slot, func.count(found.c.name.distinct())).group_by(found.c.slot)))


def span_names(dataset: Dataset, slot: str) -> Sequence[tuple[str, str, int]]:
    """Counts the training split's spans of one slot, by their name and by what their text has in its place."""
    found = _training_spans(dataset).where(spans.c.slot == slot).subquery()
    return dataset.store.rows(select(found.c.name, found.c.heard, func.count()).group_by(found.c.name, found.c.heard))


def _training_spans(dataset: Dataset) -> Select:
    heard = func.substr(turns.c.text, spans.c.start + 1, spans.c.end - spans.c.start)
    query = select(spans.c.slot, func.coalesce(spans.c.value, heard).label("name"), heard.label("heard"))
    query = query.join_from(spans, turns, turns.c.id == unindexed(spans.c.turn_id))
    return query.where(unindexed(turns.c.dataset_id) == dataset.id, turns.c.split == "train")


def _names(connection: Connection, dataset_id: int, title: str) -> list[str]:
    text = connection.scalar(select(lexicons.c.names).filter_by(dataset_id=dataset_id, title=title))
    return text.split("\n") if text else []


def _save(connection: Connection, dataset_id: int, title: str, names: Sequence[str]) -> None:
    connection.execute(delete(lexicons).filter_by(dataset_id=dataset_id, title=title))
    if names:
        row = {"dataset_id": dataset_id, "title": title, "size": len(names), "names": "\n".join(names)}
        connection.execute(insert(lexicons).values(row))
