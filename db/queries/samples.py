"""Finds samples by their labels and one run's predictions, a page at a time."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sqlalchemy import ColumnElement, case, func, select

from db.data.datasets import Dataset, is_sample, names_in, previous_text
from db.labelling.labels import last_entry
from db.models.runs import Run
from db.queries import kinds
from db.queries.expressions import inlined, parts, truncated, unindexed
from db.queries.filtering import Filter, conditions
from db.queries.kinds import UNEXPLAINED, judged
from db.queries.scans import NULL, columns, joined, remembered, scan, span
from db.schema.data import dialogues, turns
from db.schema.evidence import evidence
from db.schema.runs import predictions
from gisnn.dialogue import Split
from gisnn.text.keys import Ints

_label, _p, _e = turns.c.intent_id, predictions.c, evidence.c

_KEYS: dict[str, ColumnElement[float]] = {  # each from 0 to 8, the lowest first
    "most_sure": 1 - kinds.confidence,
    "least_sure": kinds.confidence,
    "gate_low": _p.gate,
    "gate_high": 1 - _p.gate,
    "history_effect": case((turns.c.split == "train", 4), else_=0) + func.coalesce(2 - kinds.gain - kinds.loss, 3),
    "doubt": 1 - kinds.doubt,
    "unfamiliar": _e.familiarity,
}
_RANKS = {name: truncated(key * 2**28) for name, key in _KEYS.items()}
ORDERS: dict[str, tuple[ColumnElement, ...]] = {
    "file": (),
    "text": (turns.c.text,),
    **{name: (rank.asc().nulls_last(),) for name, rank in _RANKS.items()},
}


@dataclass(frozen=True)
class Sample:
    turn_id: int
    dialogue: str
    turn: int
    text: str
    previous: str | None  # the turn before it
    split: Split
    last_entry: int  # in the label log, so that a decision can say which labels it was made in view of
    learned: bool  # see `db.queries.kinds.learned`
    judged_confidence: float | None
    answer_confidence: float | None
    gate: float | None
    shift: float | None
    doubt: float | None  # see `db.queries.kinds.doubt`
    mended: str | None  # the text with a sound-alike word that changes the answer
    kinds: tuple[str, ...]
    label: str | None
    judged: str | None  # see `db.queries.kinds.judged`
    answer: str | None  # the run's own, which goes with the gate and the shift; it is `judged` unless `learned`
    alone: str | None  # the answer, without the history, of models that never saw it
    fair: str | None  # their answer with the history
    suggested: str | None  # the likeliest true label

    @property
    def predicted(self) -> str | None:
        """Gives the answer that the sample is judged by or, while it has none, the run's own."""
        return self.judged or self.answer

    @property
    def confidence(self) -> float | None:
        return self.judged_confidence if self.judged else self.answer_confidence

    @property
    def kind(self) -> str | None:
        return next(iter(self.kinds), None)

    @property
    def wrong(self) -> bool:
        return None not in (self.label, self.judged) and self.label != self.judged

    @property
    def causes(self) -> tuple[str, ...]:
        return self.kinds or ((UNEXPLAINED,) if self.wrong else ())


def count(dataset: Dataset, run: Run | None, filter: Filter, order: str = "file") -> int:
    """Counts the filter's samples. Given the `order` in which they will be listed, one reading serves both."""
    return len(_matching(dataset, run, filter, order if order in _RANKS else "file"))


@remembered
def _matching(dataset: Dataset, run: Run | None, filter: Filter, order: str) -> Ints:
    """Gives the turn ids of the filter's samples, in that order."""
    ranks = [_RANKS[order]] if order in _RANKS else []
    ids, *ranked = columns(dataset, run, [turns.c.id, *ranks], *conditions(dataset, filter))
    for rank in ranked:
        ids |= np.where(rank == NULL, 2**31 - 1, rank) << 32
    return np.sort(ids).astype(np.int32)  # which drops the ranks


def _by_text(dataset: Dataset, run: Run | None, filter: Filter, offset: int, limit: int) -> list[int]:
    """Gives a page's turn ids, counted from whichever end is nearer."""
    keys: list[ColumnElement] = [turns.c.text, turns.c.id]
    if (behind := count(dataset, run, filter) - offset - limit) < offset:
        keys, offset, limit = [key.desc() for key in keys], max(behind, 0), max(limit + min(behind, 0), 0)
    query = select(turns.c.id).order_by(*keys)
    nearest = scan(dataset, run, query.where(*conditions(dataset, filter)).limit(offset + limit))
    page = query.where(turns.c.id.in_(inlined([row.id for row in nearest]))).offset(offset).limit(limit)
    return [row.id for row in dataset.store.rows(page)]


def any_judged(dataset: Dataset, run: Run, *splits: str) -> bool:
    """Says whether a labelled sample in these splits, or in any if none is given, has a prediction to be judged by."""
    query = joined(dataset, run, turns.c.id).where(turns.c.id.between(*span(dataset)), _label.is_not(None))
    query = query.where(judged.is_not(None)).limit(1)
    return dataset.store.scalar(query.where(turns.c.split.in_(splits)) if splits else query) is not None


def find(
    dataset: Dataset,
    run: Run | None,
    filter: Filter,
    *where: ColumnElement[bool],
    order: str = "file",
    offset: int = 0,
    limit: int | None = None,
) -> list[Sample]:
    ordering = (*ORDERS[order], turns.c.id)
    if limit is None or where:
        where = (*conditions(dataset, filter), *where)
    elif order == "text":
        where, offset = (turns.c.id.in_(_by_text(dataset, run, filter, offset, limit)),), 0
    else:
        where, offset = (turns.c.id.in_(_matching(dataset, run, filter, order)[offset:][:limit].tolist()),), 0
    name = select(dialogues.c.name).where(dialogues.c.id == turns.c.dialogue_id)
    query = (
        joined(dataset, run, turns.c.id, name.scalar_subquery(), *turns.c["position", "text"])
        .add_columns(previous_text, turns.c.split, last_entry, kinds.learned, kinds.confidence, _p.confidence)
        .add_columns(_p.gate, _p.shift, kinds.doubt, _e.mended_text, kinds.kind_bits)
        .add_columns(_label, judged, _p.intent_id, kinds.alone, kinds.fair, kinds.suggested)
        .where(*where)
        .order_by(*ordering)
        .offset(offset)
        .limit(limit)
    )
    with dataset.store.read() as connection:
        names = names_in(connection, dataset.id)
        rows = connection.execute(query).all()
    values: Iterator[Any] = ((*row[:-7], kinds.kinds_in(row[-7]), *map(names.get, row[-6:])) for row in rows)
    return [Sample(*row) for row in values]


def sample_at(dataset: Dataset, run: Run | None, turn_id: int) -> Sample | None:
    return next(iter(find(dataset, run, Filter(), turns.c.id == turn_id)), None)


@remembered
def unranked(dataset: Dataset, run: Run, order: str) -> int:
    """Counts the samples that lack the value which that order sorts by."""
    return len(columns(dataset, run, [turns.c.id], _KEYS[order].is_(None))[0])


def listed_ids(dataset: Dataset, run: Run | None, filter: Filter, order: str) -> list[int]:
    """Gives the turn ids of a whole list, in its order."""
    if order == "text":
        return _by_text(dataset, run, filter, 0, count(dataset, run, filter))
    return _matching(dataset, run, filter, order).tolist()


def matching_ids(dataset: Dataset, run: Run | None, filter: Filter) -> Ints:
    """Gives the turn ids of the filter's samples, in rising order."""
    return _matching(dataset, run, filter, "file")


def at_ids(dataset: Dataset, run: Run | None, turn_ids: Sequence[int]) -> list[Sample]:
    """Gives the samples with these turn ids, in the same order."""
    found = {one.turn_id: one for one in find(dataset, run, Filter(), turns.c.id.in_(inlined(list(turn_ids))))}
    return [found[id] for id in turn_ids if id in found]


def ids_by_place(dataset: Dataset, names: Collection[str]) -> dict[tuple[str, int], int]:
    """Gives the turn ids of the samples in the dialogues with these names, by that name and their position."""
    query = select(dialogues.c.name, *turns.c["position", "id"]).join_from(dialogues, turns)
    query = query.where(dialogues.c.dataset_id == dataset.id, is_sample)
    rows = (row for some in parts(list(names)) for row in dataset.store.rows(query.where(dialogues.c.name.in_(some))))
    return {(name, position): id for name, position, id in rows}


def texts_of(dataset: Dataset, turn_ids: Ints) -> tuple[Ints, list[str], list[str | None]]:
    """Gives the ids of those that are samples, in rising order, with their texts and those of the turns before."""
    query = select(turns.c.id, turns.c.text, previous_text).where(
        unindexed(turns.c.dataset_id) == dataset.id, is_sample
    )
    rows = dataset.store.rows(query.where(turns.c.id.in_(inlined(turn_ids.tolist()))).order_by(turns.c.id))
    return np.array([row[0] for row in rows], np.int64), [row[1] for row in rows], [row[2] for row in rows]


def wrong_or_of_a_kind(dataset: Dataset, run: Run) -> list[Sample]:
    return find(dataset, run, Filter(), kinds.wrong | kinds.has_kind)


def by_doubt(dataset: Dataset, run: Run, limit: int | None = None) -> list[Sample]:
    """Gives the labelled samples, the likeliest wrong label first."""
    found = find(dataset, run, Filter(), _label.is_not(None), order="doubt", limit=limit)
    return sorted(found, key=lambda sample: -(sample.doubt or 0))  # a rank does not tell the least doubts apart


def predicted_by(dataset: Dataset, run: Run, turn_ids: Sequence[int]) -> dict[int, str]:
    """Gives the run's own answers, by turn id."""
    query = select(_p.turn_id, _p.intent_id).where(_p.run_id == run.id)
    with dataset.store.read() as connection:
        names = names_in(connection, dataset.id)
        rows = connection.execute(query.where(_p.turn_id.in_(turn_ids)) if len(turn_ids) < 1000 else query)
        return {turn_id: names[intent_id] for turn_id, intent_id in rows}
