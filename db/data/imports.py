"""Reads the record of imports.

An import owns the turns and the log entries that it added, and holds those of earlier imports that its file had too.
When it is undone, what another import holds passes to that one, so no file that stands loses a row.
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime

import numpy as np
from sqlalchemy import ColumnElement, Connection, false, or_, select

from db.data.datasets import Dataset
from db.queries.expressions import inlined
from db.schema.data import imports, turns
from gisnn.errors import InputError
from gisnn.text.keys import Ints, spans

Ranges = Sequence[Sequence[int]]
"""Ranges are ids as [first, last] pairs, in rising order."""
_FEW_RANGES = 20

standing = imports.c.undone_at.is_(None)


@dataclass(frozen=True)
class Import:
    id: int
    file: str | None  # None for all that was imported before imports were recorded
    time: datetime
    dialogues: int
    own_turns: Ranges
    own_labels: Ranges

    @property
    def turns(self) -> int:
        return size_of(self.own_turns)

    @property
    def labels(self) -> int:
        return size_of(self.own_labels)


def all_imports(dataset: Dataset) -> list[Import]:
    """Gives the imports that have not been undone, the oldest first."""
    with dataset.store.read() as connection:
        return imports_in(connection, dataset.id)


def imports_in(connection: Connection, dataset_id: int) -> list[Import]:
    query = select(*imports.c["id", "file", "created_at", "dialogues", "own_turns", "own_labels"])
    query = query.where(imports.c.dataset_id == dataset_id, standing).order_by(imports.c.id)
    return [Import(*row) for row in connection.execute(query)]


def chosen_imports(connection: Connection, dataset_id: int, ids: Collection[int]) -> list[Import]:
    known = {one.id: one for one in imports_in(connection, dataset_id)}
    if unknown := [id for id in ids if id not in known]:
        raise InputError("This dataset has no import {unknown}. It may have been undone already.", unknown=unknown[0])
    return [one for id, one in known.items() if id in ids]


def brought_by(dataset: Dataset, ids: Collection[int]) -> ColumnElement[bool]:
    """Gives a condition that is true of the turns that these imports own. One that was undone owns none."""
    joined: list[list[int]] = []  # Ranges that touch are one, or many daily imports would have every id written out.
    for first, last in sorted(list(pair) for one in all_imports(dataset) if one.id in ids for pair in one.own_turns):
        if joined and joined[-1][1] + 1 == first:
            joined[-1][1] = last
        else:
            joined.append([first, last])
    return among(turns.c.id, joined)


def owners_of(known: Sequence[Import], turn_ids: Ints) -> Ints:
    """Gives the id of the import that owns each of these turns, or 0."""
    ranges = sorted([[0, 0, 0], *([*pair, one.id] for one in known for pair in one.own_turns)])
    firsts, lasts, owners = np.array(ranges, np.int64).T
    at = np.searchsorted(firsts, turn_ids, "right") - 1
    return np.where(turn_ids <= lasts[at], owners[at], 0)


def ranges_of(ids: Iterable[int] | Ints) -> list[list[int]]:
    rising = np.unique(ids if isinstance(ids, np.ndarray) else np.fromiter(ids, np.int64))
    firsts, lasts = np.diff(rising, prepend=-1) > 1, np.diff(rising, append=2**62) > 1
    return np.column_stack([rising[firsts], rising[lasts]]).tolist()


def ids_in(ranges: Ranges) -> Ints:
    firsts, lasts = np.array(ranges, np.int64).reshape(-1, 2).T
    return spans(firsts, lasts - firsts + 1)


def size_of(ranges: Ranges) -> int:
    return sum(last - first + 1 for first, last in ranges)


def among(column: ColumnElement[int], ranges: Ranges) -> ColumnElement[bool]:
    """Gives a condition that is true of these ids. The longest ranges are named by their ends, and the rest listed."""
    ordered = sorted(ranges, key=lambda pair: pair[0] - pair[1])
    tests = [column.between(first, last) for first, last in ordered[:_FEW_RANGES]]
    if rest := ordered[_FEW_RANGES:]:
        tests.append(column.in_(inlined(ids_in(rest).tolist())))
    return or_(false(), *tests)
