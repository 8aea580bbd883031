"""Finds samples by their labels and one run's predictions, a page at a time."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from sqlalchemy import ColumnElement, Integer, Select, case, cast, exists, func, select

from db.datasets import Dataset, is_sample, names_in
from db.runs import Run
from db.schema.data import dialogues, intents, turns
from db.schema.runs import predictions
from gisnn.dialogue import Split

KINDS = ("needs_context", "misled_by_context")
MARGIN = 0.3
"""How far the history must move the label's probability. Less than this is within the luck of a seed."""

_label, _p = turns.c.intent_id, predictions.c
judged = case((turns.c.split == "train", func.coalesce(_p.fair_intent_id, _p.intent_id)), else_=_p.intent_id)
"""The prediction to judge by. A run remembers its training labels, so there it is the out-of-fold one, if known."""

kind = case(
    ((_label == _p.fair_intent_id) & (_label != _p.alone_intent_id) & (_p.gain >= MARGIN), "needs_context"),
    (
        (_label == _p.alone_intent_id) & (_label != _p.fair_intent_id) & (_p.loss >= MARGIN),
        "misled_by_context",
    ),
)
"""Worked out from the current label, so it follows a correction at once."""

_ORDERS: dict[str, tuple[ColumnElement, ...]] = {
    "file": (),
    "most_sure": (_p.confidence.desc().nulls_last(),),
    "least_sure": (_p.confidence.asc().nulls_last(),),
    "gate_low": (_p.gate.asc().nulls_last(),),
    "gate_high": (_p.gate.desc().nulls_last(),),
    "history_effect": (turns.c.split == "train", (_p.gain + _p.loss).desc().nulls_last()),
}


@dataclass(frozen=True)
class Filter:
    """Every field narrows the samples; an empty one does not."""

    outcome: Literal["right", "wrong", "unlabelled"] | None = None
    labels: tuple[str, ...] = ()
    predicted: tuple[str, ...] = ()
    splits: tuple[Split, ...] = ()
    kinds: tuple[str, ...] = ()
    confidence: tuple[float, float] = (0.0, 1.0)
    gate: tuple[float, float] = (0.0, 1.0)
    text: str = ""  # in the sample or its history, in any case


@dataclass(frozen=True)
class Sample:
    turn_id: int
    dialogue: str
    turn: int
    text: str
    previous: str | None  # the turn before it
    split: Split
    confidence: float | None
    gate: float | None
    shift: float | None
    kind: str | None
    label: str | None
    predicted: str | None  # see `judged`
    alone: str | None  # the fair model's answer without the history


def joined(dataset: Dataset, run: Run | None, *columns: Any) -> Select:
    """A query over the dataset's samples, each beside the run's prediction if it has one."""
    own = (_p.run_id == (run.id if run else 0)) & (_p.turn_id == turns.c.id)
    query = select(*columns).select_from(turns.outerjoin(predictions, own))
    return query.where(turns.c.dataset_id == dataset.id, is_sample)


def conditions(dataset: Dataset, filter: Filter) -> list[ColumnElement[bool]]:
    def named(names: Sequence[str]) -> Select:
        return select(intents.c.id).where(intents.c.dataset_id == dataset.id, intents.c.name.in_(names))

    outcomes = {"right": _label == judged, "wrong": _label != judged, "unlabelled": _label.is_(None)}
    said = turns.alias("said")
    found = exists().where(
        said.c.id.between(turns.c.id - turns.c.position, turns.c.id),
        said.c.text.icontains(filter.text, autoescape=True),
    )
    narrowing = [
        (filter.splits, turns.c.split.in_(filter.splits)),
        (filter.outcome, outcomes[filter.outcome or "right"]),
        (filter.labels, _label.in_(named(filter.labels))),
        (filter.predicted, judged.in_(named(filter.predicted))),
        (filter.kinds, kind.in_(filter.kinds)),
        (filter.confidence != Filter.confidence, _p.confidence.between(*filter.confidence)),
        (filter.gate != Filter.gate, _p.gate.between(*filter.gate)),
        (filter.text, found),
    ]
    return [condition for wanted, condition in narrowing if wanted]


def count(dataset: Dataset, run: Run | None, filter: Filter) -> int:
    with dataset.store.read() as connection:
        return connection.execute(joined(dataset, run, func.count()).where(*conditions(dataset, filter))).scalar_one()


def find(
    dataset: Dataset,
    run: Run | None,
    filter: Filter,
    *where: ColumnElement[bool],
    order: str = "file",
    offset: int = 0,
    limit: int | None = None,
) -> list[Sample]:
    ordering = (*_ORDERS[order], turns.c.id)
    page = joined(dataset, run, turns.c.id).where(*conditions(dataset, filter), *where)
    page = page.order_by(*ordering).offset(offset).limit(limit).correlate(None)
    before = turns.alias("before")
    previous = select(before.c.text).where(before.c.id == turns.c.id - 1, turns.c.position > 0)
    name = select(dialogues.c.name).where(dialogues.c.id == turns.c.dialogue_id)
    query = joined(dataset, run, turns.c.id, name.scalar_subquery(), *turns.c["position", "text"])
    query = query.add_columns(previous.scalar_subquery(), turns.c.split, _p.confidence, _p.gate, _p.shift, kind)
    query = query.add_columns(_label, judged, _p.alone_intent_id).where(turns.c.id.in_(page)).order_by(*ordering)
    with dataset.store.read() as connection:
        names = names_in(connection, dataset.id)
        return [Sample(*row[:-3], *map(names.get, row[-3:])) for row in connection.execute(query)]


def sample_at(dataset: Dataset, run: Run | None, turn_id: int) -> Sample | None:
    return next(iter(find(dataset, run, Filter(), turns.c.id == turn_id)), None)


def wrong_or_of_a_kind(dataset: Dataset, run: Run) -> list[Sample]:
    return find(dataset, run, Filter(), (_label != judged) | kind.is_not(None))


def kind_counts(dataset: Dataset, run: Run, filter: Filter) -> dict[str, int]:
    """How many samples are of each kind, and how many are "wrong"."""
    tallies = [func.count().filter(kind == name) for name in KINDS]
    query = joined(dataset, run, *tallies, func.count().filter(_label != judged))
    with dataset.store.read() as connection:
        row = connection.execute(query.where(*conditions(dataset, filter))).one()
    return dict(zip((*KINDS, "wrong"), row, strict=True))


def predicted_by(dataset: Dataset, run: Run, turn_ids: Sequence[int]) -> dict[int, str]:
    """The run's own answers, by turn id."""
    query = select(_p.turn_id, _p.intent_id).where(_p.run_id == run.id)
    with dataset.store.read() as connection:
        names = names_in(connection, dataset.id)
        rows = connection.execute(query.where(_p.turn_id.in_(turn_ids)) if len(turn_ids) < 1000 else query)
        return {turn_id: names[intent_id] for turn_id, intent_id in rows}


def tallies(dataset: Dataset, run: Run, split: Split, bins: int, *, imported: bool = False) -> list[tuple]:
    """(label, predicted, mean confidence, samples) for each pair of intents and each bin of confidence."""
    label = turns.c.imported_intent_id if imported else _label
    group = (label, _p.intent_id, cast(_p.confidence * bins, Integer))
    query = joined(dataset, run, *group[:2], func.avg(_p.confidence), func.count())
    query = query.where(turns.c.split == split, label.is_not(None), _p.intent_id.is_not(None)).group_by(*group)
    with dataset.store.read() as connection:
        return [tuple(row) for row in connection.execute(query)]
