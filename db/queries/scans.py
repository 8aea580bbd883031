"""Runs the queries that read all of a dataset's samples, quickly enough for a million.

A scan is cut into ranges of turn ids, which run side by side. Its answer comes back as a few long strings of numbers,
not as rows, and is grouped or sorted in NumPy: the database's own sorter would take longer than the scan.
"""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import wraps
from threading import Condition
from typing import Any, Concatenate, ParamSpec, TypeVar

import numpy as np
from cachetools import LRUCache, cached
from sqlalchemy import ColumnElement, FromClause, Integer, Row, Select, Text, bindparam, cast, exists, func, select
from sqlalchemy.sql.util import find_tables

from db.data.datasets import Dataset, is_sample
from db.models.runs import Run
from db.queries.expressions import unindexed
from db.schema.data import turns
from db.schema.evidence import evidence
from db.schema.runs import edits, predictions, runs
from db.schema.workspace import workspace
from gisnn.text.keys import Ints

P = ParamSpec("P")
T = TypeVar("T")

NULL = -1
"""Stands for null in the arrays."""

FIRST, LAST = bindparam("first_turn", 0, Integer), bindparam("last_turn", 2**31 - 1, Integer)
"""This is the range of turn ids that is being read, for a subquery to keep to."""

THREADS, _LEAST = min(os.cpu_count() or 1, 8), 20_000
_KEPT_BYTES, _ANSWER_BYTES = 64 * 2**20, 2**17
_p, _own_evidence = predictions.c, evidence.c.turn_id == turns.c.id
_with_evidence = turns.outerjoin(evidence, _own_evidence)


def joined(dataset: Dataset, run: Run | None, *columns: Any) -> Select:
    """Selects from the dataset's samples, each beside its prediction and its evidence. It suits a few samples."""
    return select(*columns).select_from(_beside(_with_evidence, run)).where(_in(dataset))


def scan(dataset: Dataset, run: Run | None, query: Select) -> list[Row]:
    """Runs a query that has no FROM over what `joined` has, for one range of turns after another."""
    used, (first, last) = find_tables(query, check_columns=True), span(dataset)
    query = query.where(_in(dataset), turns.c.id.between(FIRST, LAST))
    samples = _with_evidence if evidence in used else turns
    if predictions not in used:
        return in_ranges(dataset, [(query.select_from(samples), first, last)])
    # Where every sample has a prediction, reading from those is three times as fast as looking each one up.
    after = unscored_after(dataset, run) if run else 0
    mark = last if after is None else max(after, first - 1)
    both = predictions.join(turns, turns.c.id == unindexed(_p.turn_id))
    scored = query.select_from(both.outerjoin(evidence, _own_evidence) if evidence in used else both)
    scored = scored.where(_p.run_id == (run.id if run else 0), _p.turn_id.between(FIRST, LAST))
    return in_ranges(dataset, [(scored, first, mark), (query.select_from(_beside(samples, run)), mark + 1, last)])


def unscored_after(dataset: Dataset, run: Run) -> int | None:
    """Gives the turn id after which lie all samples that the run has not scored, or None if there are none."""
    last = select(func.max(turns.c.id)).where(turns.c.dataset_id == dataset.id).scalar_subquery()
    return dataset.store.scalar(select(runs.c.turn_mark).where(runs.c.id == run.id, runs.c.turn_mark < last))


def unscored(dataset_id: int, run_id: int, after: int) -> ColumnElement[bool]:
    """Is true of each sample, after that turn id, that has no prediction."""
    scored = exists().where(_p.run_id == run_id, _p.turn_id == turns.c.id)
    return (turns.c.dataset_id == dataset_id) & (turns.c.id > after) & is_sample & ~scored


def unscored_dialogues(dataset: Dataset, run: Run, after: int) -> ColumnElement[bool]:
    """Is true of the turns of each dialogue, after that turn id, that has a sample without a prediction."""
    lacking = select(turns.c.dialogue_id).where(unscored(dataset.id, run.id, after))
    return turns.c.dialogue_id.in_(lacking.correlate(None))


def columns(dataset: Dataset, run: Run | None, values: Sequence[Any], *where: ColumnElement[bool]) -> list[Ints]:
    """Gives each of these whole numbers or truths, for every sample that meets the conditions, in no set order."""
    query = select(*(listed(func.coalesce(cast(one, Integer), NULL)) for one in values))
    rows = scan(dataset, run, query.where(*where))
    return [numbers(",".join(row[at] for row in rows if row[at])) for at in range(len(values))]


def grouped(
    dataset: Dataset, run: Run | None, keys: Sequence[Any], *where: ColumnElement[bool], sums: Sequence[Any] = ()
) -> list[tuple]:
    """Gives, for each group of samples, its keys, its size, and its `sums`."""
    found = columns(dataset, run, [*keys, *sums], *where)
    return groups_of(found[: len(keys)], found[len(keys) :])


def groups_of(keys: Sequence[Ints], sums: Sequence[Ints]) -> list[tuple]:
    """Does what `grouped` does, for columns that have been read."""
    code = np.zeros(len(keys[0]), np.int64)
    for key in keys:
        code = code * (key.max(initial=0) - (low := key.min(initial=0)) + 1) + key - low
    if code.max(initial=0) > 4 * len(code):
        code = np.unique(code, return_inverse=True)[1]
    sizes = np.bincount(code)
    used, example = np.flatnonzero(sizes), np.zeros_like(sizes)
    example[code] = np.arange(len(code))
    named = [[None if one == NULL else one for one in key[example[used]].tolist()] for key in keys]
    totals = [np.bincount(code, values.clip(0))[used].astype(np.int64).tolist() for values in sums]
    return list(zip(*named, sizes[used].tolist(), *totals, strict=True))


def span(dataset: Dataset) -> tuple[int, int]:
    """Gives the dataset's first and last turn id."""
    ends = [select(end(turns.c.id)).filter_by(dataset_id=dataset.id).scalar_subquery() for end in (func.min, func.max)]
    first, last = dataset.store.rows(select(*ends))[0]
    return first or 1, last or 0


def in_ranges(dataset: Dataset, queries: Sequence[tuple[Select, int, int]]) -> list[Row]:
    """Runs each query from one turn id to another. It keeps to FIRST and LAST."""

    def read(query: Select, first: int, last: int) -> Sequence[Row]:
        with dataset.store.read() as connection:
            return connection.execute(query, {FIRST.key: first, LAST.key: last}).all()

    parts = [
        (query, start, min(start + size - 1, last))
        for query, first, last in queries
        for size in [max((last - first) // THREADS + 1, _LEAST)]
        for start in range(first, last + 1, size)
    ]
    if len(parts) < 2:
        return [row for part in parts for row in read(*part)]
    with ThreadPoolExecutor(THREADS) as pool:
        return [row for rows in pool.map(lambda part: read(*part), parts) for row in rows]


def listed(number: ColumnElement[int]) -> ColumnElement[str]:
    return func.aggregate_strings(cast(number, Text), ",")


def numbers(text: str | None) -> Ints:
    return np.fromstring(text, np.int64, sep=",") if text else np.zeros(0, np.int64)


def remembered(work: Callable[Concatenate[Dataset, P], T]) -> Callable[Concatenate[Dataset, P], T]:
    """Remembers an answer until the workspace changes. All visitors share it, so nobody may alter it."""

    @wraps(work)
    def recalled(dataset: Dataset, /, *arguments: P.args, **options: P.kwargs) -> T:
        asked = repr([one.id if isinstance(one, Run) else one for one in (*arguments, options)])
        return _answer(
            (dataset.store.revision(), dataset.id, work, asked), lambda: work(dataset, *arguments, **options)
        )

    return recalled


def outlasting_labels(work: Callable[Concatenate[Dataset, Run, P], T]) -> Callable[Concatenate[Dataset, Run, P], T]:
    """Remembers an answer that no label can change, until the run has scored, lost or judged other samples."""

    @wraps(work)
    def recalled(dataset: Dataset, run: Run, /, *arguments: P.args, **options: P.kwargs) -> T:
        asked = (repr((run, arguments, options)), _scoring_state(dataset, run))
        key = (dataset.store.backend.title, dataset.id, work, asked)
        return _answer(key, lambda: work(dataset, run, *arguments, **options))

    return recalled


@remembered
def _scoring_state(dataset: Dataset, run: Run) -> str:
    """Describes what the run has scored now, which a `Run` that was read earlier, or before a restore, cannot tell."""
    edition = select(workspace.c.edition).scalar_subquery()
    last_edit = select(func.max(edits.c.id)).filter_by(dataset_id=dataset.id).scalar_subquery()
    query = select(edition, last_edit, *runs.c["turn_mark", "intent_ids", "about"]).where(runs.c.id == run.id)
    return repr([tuple(row) for row in dataset.store.rows(query)])


@cached(
    LRUCache(_KEPT_BYTES, lambda answer: getattr(answer, "nbytes", 0) + _ANSWER_BYTES),
    lambda key, work: key,
    condition=Condition(),
)
def _answer(key: tuple, work: Callable[[], T]) -> T:
    return work()


def _in(dataset: Dataset) -> ColumnElement[bool]:
    return (unindexed(turns.c.dataset_id) == dataset.id) & is_sample


def _beside(samples: FromClause, run: Run | None) -> FromClause:
    return samples.outerjoin(predictions, (_p.run_id == (run.id if run else 0)) & (_p.turn_id == turns.c.id))
