"""Counts samples and errors. The functions that take a filter count what it lists with `scored` set."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sqlalchemy import ColumnElement, and_, case, func, select, true

from db.data.datasets import Dataset, intent_names
from db.models.runs import Run
from db.queries import kinds
from db.queries.expressions import scrambled, truncated
from db.queries.filtering import Filter, conditions, corrected, topic_shifted
from db.queries.kinds import CAUSES, UNEXPLAINED
from db.queries.scans import (
    NULL,
    columns,
    grouped,
    groups_of,
    joined,
    outlasting_labels,
    remembered,
    scan,
    span,
    unscored_after,
)
from db.schema.data import dialogues, turns
from db.schema.evidence import evidence
from db.schema.runs import predictions
from gisnn.dialogue import SPLITS, Split
from gisnn.text.keys import find

_label, _p, _e = turns.c.intent_id, predictions.c, evidence.c
_UNIT = 2**30  # a confidence is summed as this many parts


@dataclass(frozen=True)
class DatasetSize:
    dialogues: int
    samples: int
    labelled: int
    corrected: int  # samples whose label is no longer the imported one


@dataclass(frozen=True)
class ErrorCount:
    samples: int = 0
    wrong: int = 0

    def __add__(self, other: "ErrorCount") -> "ErrorCount":
        return ErrorCount(self.samples + other.samples, self.wrong + other.wrong)

    @property
    def error_rate(self) -> float:
        return self.wrong / max(self.samples, 1)


@remembered
def dataset_size(dataset: Dataset) -> DatasetSize:
    parts = scan(dataset, None, select(func.count(), func.count(_label), func.count().filter(corrected)))
    size = dataset.store.scalar(select(func.count()).where(dialogues.c.dataset_id == dataset.id))
    return DatasetSize(size, *(sum(part[at] for part in parts) for at in range(3)))


@remembered
def label_counts(dataset: Dataset) -> dict[int, int]:
    """Counts the turns that have each intent as their current label, by its id. History turns count, as in a merge."""
    query = select(_label, func.count()).where(turns.c.dataset_id == dataset.id, _label.is_not(None))
    return dict(dataset.store.rows(query.group_by(_label)))


@outlasting_labels
def has_history(dataset: Dataset, run: Run) -> bool:
    """Says whether any sample follows another turn. The run only tells when samples have come or gone."""
    query = joined(dataset, None, turns.c.id).where(turns.c.id.between(*span(dataset)), turns.c.position > 0)
    return dataset.store.scalar(query.limit(1)) is not None


@remembered
def by_cause(dataset: Dataset, run: Run, filter: Filter) -> tuple[ErrorCount, dict[str, ErrorCount]]:
    """Counts all the samples, and those of each cause, the costliest first. A sample may have several."""
    whole, causes = ErrorCount(), dict.fromkeys(CAUSES, ErrorCount())
    for bits, wrong, size in grouped(dataset, run, [kinds.kind_bits, kinds.wrong], *_scope(dataset, filter)):
        whole += (part := ErrorCount(size, size * wrong))
        for name in kinds.kinds_in(bits) or [UNEXPLAINED] * wrong:
            causes[name] += part
    return whole, dict(sorted(causes.items(), key=lambda cause: -cause[1].wrong))


def answers(dataset: Dataset, run: Run, split: Split, bins: int, *, imported: bool = False) -> list[tuple]:
    """Gives (label, the run's own answer, mean confidence, samples) by pair of intents and bin of confidence."""
    return [
        (label, guess, None if at is None else sure / _UNIT / size, size)
        for current, first, guess, at, size, sure in _answers(dataset, run, split, bins)
        if (label := first if imported else current)
    ]


def labelled_in(dataset: Dataset, split: Split) -> int:
    return int(np.count_nonzero(_labels(dataset, split)[1] != NULL))


@remembered
def _answers(dataset: Dataset, run: Run, split: Split, bins: int) -> list[tuple]:
    """Reads the labels once for all runs, and a run's answers once for as long as they stay the same."""
    may_change = run.about.outside or unscored_after(dataset, run) is not None
    own = (_read_answers if may_change else _kept_answers)(dataset, run, split, bins)
    labels = _labels(dataset, split)
    place = find(own[0], labels[0])
    (_, guess, at, sure), (_, current, first) = own[:, place[place >= 0]], labels[:, place >= 0]
    return groups_of([current, first, guess, at], [sure])


@remembered
def _labels(dataset: Dataset, split: Split) -> np.ndarray:
    """Gives rows of turn ids, current labels and imported ones, for all the samples of the split."""
    values = [turns.c.id, _label, turns.c.imported_intent_id]
    return np.array(columns(dataset, None, values, turns.c.split == split), np.int32)


def _read_answers(dataset: Dataset, run: Run, split: Split, bins: int) -> np.ndarray:
    """Gives rows of turn ids in rising order, answers, bins of confidence and confidences."""
    values = [turns.c.id, _p.intent_id, truncated(_p.confidence * bins), truncated(_p.confidence * _UNIT)]
    found = np.array(columns(dataset, run, values, turns.c.split == split, _p.intent_id.is_not(None)), np.int32)
    return found[:, found[0].argsort()]


_kept_answers = outlasting_labels(_read_answers)


@remembered
def pairs(dataset: Dataset, run: Run, filter: Filter) -> dict[tuple[str, str], int]:
    """Counts samples by label and prediction."""
    rows, names = grouped(dataset, run, [_label, kinds.judged], *_scope(dataset, filter)), intent_names(dataset)
    return {(names[label], names[guess]): size for label, guess, size in rows}


@remembered
def by_confidence(dataset: Dataset, run: Run, filter: Filter, bins: int) -> dict[int, tuple[ErrorCount, float]]:
    """Gives, for each bin of confidence that has samples, their count and their mean confidence.

    A sample whose answer has no confidence is left out.
    """
    sums = [kinds.wrong, truncated(kinds.confidence * _UNIT)]
    scope = (kinds.confidence.is_not(None), *_scope(dataset, filter))
    rows = grouped(dataset, run, [truncated(kinds.confidence * bins)], *scope, sums=sums)
    found: dict[int, Any] = defaultdict(int)
    for at, *totals in rows:
        found[min(at, bins - 1)] += np.array(totals)  # a confidence of 1 belongs to the last bin
    return {
        at: (ErrorCount(int(size), int(wrong)), float(sure / _UNIT / size)) for at, (size, wrong, sure) in found.items()
    }


@remembered
def by_gate(dataset: Dataset, run: Run, filter: Filter, bins: int) -> dict[tuple[int, bool | None], ErrorCount]:
    """Counts by bin of the gate value, and by whether the topic shifts (None where that is unknown)."""
    keys = [case((_p.gate >= 1, bins - 1), else_=truncated(_p.gate * bins)), topic_shifted(dataset)]
    rows = grouped(dataset, run, keys, _p.gate.is_not(None), *_scope(dataset, filter), sums=[kinds.wrong])
    return {row[:2]: ErrorCount(*row[2:]) for row in rows}


@remembered
def transitions(dataset: Dataset, run: Run, filter: Filter) -> dict[tuple[str, str], ErrorCount]:
    """Counts samples and errors by the previous user turn's intent and the label."""
    scope = (turns.c.position > 0, *_scope(dataset, filter))
    rows, names = grouped(dataset, run, [kinds.before, _label], *scope, sums=[kinds.wrong]), intent_names(dataset)
    return {(names[before], names[label]): ErrorCount(*counted) for before, label, *counted in rows if before}


def bin_span(at: int, bins: int) -> tuple[float, float]:
    """Gives the range that lists a bin's samples. A filter's range includes its end, which only the last bin does."""
    return at / bins, 1.0 if at == bins - 1 else round((at + 1) / bins - 1e-12, 12)


@remembered
def of_slices(dataset: Dataset, run: Run, filter: Filter, slices: Sequence[Filter]) -> list[ErrorCount]:
    """Counts the samples of each slice within `filter`, in one pass. It does not set `scored` itself."""
    if not slices:
        return []
    tests = [and_(true(), *conditions(dataset, one)) for one in slices]
    sizes = [func.sum(case((kinds.wrong, _UNIT + 1), else_=1)).filter(test) for test in tests]  # two sums in one
    parts = scan(dataset, run, select(*sizes).where(*conditions(dataset, filter)))
    return [ErrorCount(*divmod(sum(int(part[at] or 0) for part in parts), _UNIT)[::-1]) for at in range(len(tests))]


@remembered
def map_points(dataset: Dataset, run: Run, filter: Filter, most: int) -> Sequence[Any]:
    """Gives (turn id, x and y in thousandths, label's id, whether wrong, start of text) of `most` random samples."""
    placed = (_e.map_x.is_not(None), *_scope(dataset, filter))
    ids, chance = columns(dataset, run, [turns.c.id, scrambled(turns.c.id)], *placed)
    places = (truncated(place * 1000) for place in (_e.map_x, _e.map_y))
    query = joined(dataset, run, turns.c.id, *places, _label, kinds.wrong, func.substr(turns.c.text, 1, 40))
    return dataset.store.rows(query.where(turns.c.id.in_(ids[chance.argsort()[:most]].tolist()), *placed))


@remembered
def by_split(dataset: Dataset, run: Run | None) -> list[tuple]:
    """Gives (split, label, samples, their characters, how many are analysed, how many are unlike all training)."""
    keys = [case({name: at for at, name in enumerate(SPLITS)}, value=turns.c.split), _label]
    keys += [case((_e.familiarity.is_not(None), kinds.unlike))]
    rows = grouped(dataset, run, keys, _label.is_not(None), sums=[func.length(turns.c.text)])
    names = intent_names(dataset)
    found: dict[tuple, Any] = defaultdict(int)
    for split, label, unlike, size, characters in rows:
        sizes = [size, characters, size * (unlike is not None), size * bool(unlike)]
        found[SPLITS[split], names[label]] += np.array(sizes)
    return [(*key, *sums.tolist()) for key, sums in found.items()]


def _scope(dataset: Dataset, filter: Filter) -> list[ColumnElement[bool]]:
    return conditions(dataset, replace(filter, scored=True))
