"""Counts of samples and errors, grouped in SQL. All are of labelled samples that the run has scored."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Integer, Select, and_, case, cast, func, select, true

from db import kinds
from db.datasets import Dataset, names_in
from db.expressions import scrambled, truncated
from db.filtering import Filter, answer_of, conditions
from db.runs import Run
from db.samples import Tally, joined
from db.schema.data import turns
from db.schema.runs import predictions

_label, _p = turns.c.intent_id, predictions.c
_TALLY = (func.count(), func.count().filter(kinds.wrong))


@dataclass(frozen=True)
class Changes:
    """Between two runs, on held-out samples."""

    samples: int = 0
    fixed: int = 0
    broken: int = 0

    def __add__(self, other: "Changes") -> "Changes":
        return Changes(self.samples + other.samples, self.fixed + other.fixed, self.broken + other.broken)


def _scope(dataset: Dataset, run: Run, filter: Filter, *columns: Any) -> Select:
    known = (_label.is_not(None), _p.intent_id.is_not(None))
    return joined(dataset, run, *columns).where(*known, *conditions(dataset, filter))


def _grouped(dataset: Dataset, query: Select, *keys: Any) -> list[Any]:
    """Each group's keys, then the query's own columns."""
    named = [key.label(f"key_{at}") for at, key in enumerate(keys)]
    query = query.with_only_columns(*named, *query.selected_columns).group_by(*(key.name for key in named))
    with dataset.store.read() as connection:
        return list(connection.execute(query))


def _names(dataset: Dataset) -> dict[int, str]:
    with dataset.store.read() as connection:
        return names_in(connection, dataset.id)


def _bin(value: ColumnElement, bins: int) -> ColumnElement[int]:
    return case((value >= 1, bins - 1), else_=truncated(value * bins))


def pairs(dataset: Dataset, run: Run, filter: Filter) -> dict[tuple[str, str], int]:
    """Samples by label and prediction."""
    rows, names = _grouped(dataset, _scope(dataset, run, filter, func.count()), _label, kinds.judged), _names(dataset)
    return {(names[label], names[guess]): size for label, guess, size in rows}


def by_confidence(dataset: Dataset, run: Run, filter: Filter, bins: int) -> dict[int, tuple[Tally, float]]:
    """For each bin that has samples, those and their mean confidence."""
    query = _scope(dataset, run, filter, *_TALLY, func.avg(kinds.confidence))
    rows = _grouped(dataset, query, _bin(kinds.confidence, bins))
    return {at: (Tally(size, wrong), mean) for at, size, wrong, mean in rows if at is not None}


def by_gate(dataset: Dataset, run: Run, filter: Filter, bins: int) -> dict[tuple[int, bool | None], Tally]:
    """By bin of the gate value, and by whether the intent shifts (None where that is unknown)."""
    query = _scope(dataset, run, filter, *_TALLY).where(_p.gate.is_not(None))
    return {row[:2]: Tally(*row[2:]) for row in _grouped(dataset, query, _bin(_p.gate, bins), kinds.shifted)}


def transitions(dataset: Dataset, run: Run, filter: Filter) -> dict[tuple[str, str], Tally]:
    """By the previous user turn's intent and the label."""
    rows, names = _grouped(dataset, _scope(dataset, run, filter, *_TALLY), kinds.before, _label), _names(dataset)
    return {(names[before], names[label]): Tally(*tally) for before, label, *tally in rows if before}


def of_slices(dataset: Dataset, run: Run, filter: Filter, slices: Iterable[Filter]) -> list[Tally]:
    """The samples of each slice within `filter`, in one pass."""
    tests = [and_(true(), *conditions(dataset, one)) for one in slices]
    counts = [count for test in tests for count in (func.count().filter(test), func.count().filter(kinds.wrong, test))]
    with dataset.store.read() as connection:
        row = connection.execute(_scope(dataset, run, filter, *counts)).one() if counts else ()
    return [Tally(*row[at : at + 2]) for at in range(0, len(row), 2)]


def map_points(dataset: Dataset, run: Run, filter: Filter, most: int) -> Sequence[Any]:
    """(turn id, x and y in thousandths, label's id, whether wrong, start of the text), for `most` at random."""
    columns = (
        turns.c.id,
        *(truncated(place * 1000) for place in (_p.map_x, _p.map_y)),
        _label,
        kinds.wrong,
        func.substr(turns.c.text, 1, 40),
    )
    query = _scope(dataset, run, filter, *columns).where(_p.map_x.is_not(None))
    with dataset.store.read() as connection:
        return connection.execute(query.order_by(scrambled(turns.c.id)).limit(most)).all()


def changes(
    dataset: Dataset, run: Run, other: Run, filter: Filter
) -> tuple[dict[str, Changes], dict[str, Changes], dict[int, int]]:
    """From `other` to `run`: by label; by kind, with "" for none; and dialogues by their fixed less their broken."""
    theirs = answer_of(other.id)
    gain = cast(_label == _p.intent_id, Integer) - cast(_label == theirs, Integer)
    held_out = _scope(dataset, run, filter, func.count()).where(turns.c.split != "train", theirs.is_not(None))
    by_label: dict[str, Changes] = {}
    by_kind: dict[str, Changes] = {}
    names = _names(dataset)
    for label, bits, gained, size in _grouped(dataset, held_out, _label, kinds.kind_bits, gain):
        part = Changes(size, size * (gained > 0), size * (gained < 0))
        for table, name in [(by_label, names[label]), *((by_kind, kind) for kind in kinds.kinds_in(bits) or [""])]:
            table[name] = table.get(name, Changes()) + part
    net = held_out.with_only_columns(func.sum(gain).label("net")).group_by(turns.c.dialogue_id).subquery()
    return by_label, by_kind, dict(_grouped(dataset, select(func.count()).select_from(net), net.c.net))


def by_split(dataset: Dataset, run: Run | None) -> list[Any]:
    """(split, label, samples, their characters, how many have been analysed, how many are unlike all training)."""
    unlike = func.count().filter(kinds.unlike)
    sums = (func.count(), func.sum(func.length(turns.c.text)), func.count(_p.familiarity), unlike)
    rows = _grouped(dataset, joined(dataset, run, *sums).where(_label.is_not(None)), turns.c.split, _label)
    names = _names(dataset)
    return [(split, names[label], *rest) for split, label, *rest in rows]
