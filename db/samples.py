"""Finds samples by their labels and one run's predictions, a page at a time."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Select, func, select

from db import kinds
from db.datasets import Dataset, is_sample, names_in
from db.expressions import truncated
from db.filtering import Filter, conditions
from db.kinds import CAUSES, KINDS, UNEXPLAINED, judged, kind
from db.runs import Run
from db.schema.data import dialogues, turns
from db.schema.runs import predictions
from gisnn.dialogue import Split

__all__ = ["CAUSES", "KINDS", "Filter", "Sample", "conditions", "count", "find", "joined", "judged", "kind"]

_label, _p = turns.c.intent_id, predictions.c

ORDERS: dict[str, tuple[ColumnElement, ...]] = {
    "file": (),
    "most_sure": (kinds.confidence.desc().nulls_last(),),
    "least_sure": (kinds.confidence.asc().nulls_last(),),
    "gate_low": (_p.gate.asc().nulls_last(),),
    "gate_high": (_p.gate.desc().nulls_last(),),
    "history_effect": (turns.c.split == "train", (_p.gain + _p.loss).desc().nulls_last()),
    "doubt": (kinds.doubt.desc().nulls_last(),),
    "unfamiliar": (_p.familiarity.asc().nulls_last(),),
    "text": (turns.c.text,),
}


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
    doubt: float | None  # see `db.kinds.doubt`
    mended: str | None  # the text with a sound-alike word that changes the answer
    kinds: tuple[str, ...]
    label: str | None
    predicted: str | None  # see `judged`
    alone: str | None  # the answer, without the history, of models that never saw it
    fair: str | None  # their answer with the history
    suggested: str | None  # the likeliest true label

    @property
    def kind(self) -> str | None:
        return next(iter(self.kinds), None)

    @property
    def wrong(self) -> bool:
        return None not in (self.label, self.predicted) and self.label != self.predicted

    @property
    def causes(self) -> tuple[str, ...]:
        return self.kinds or ((UNEXPLAINED,) if self.wrong else ())


@dataclass(frozen=True)
class Tally:
    samples: int = 0
    wrong: int = 0

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(self.samples + other.samples, self.wrong + other.wrong)

    @property
    def error_rate(self) -> float:
        return self.wrong / max(self.samples, 1)


def joined(dataset: Dataset, run: Run | None, *columns: Any) -> Select:
    """A query over the dataset's samples, each beside the run's prediction if it has one."""
    own = (_p.run_id == (run.id if run else 0)) & (_p.turn_id == turns.c.id)
    query = select(*columns).select_from(turns.outerjoin(predictions, own))
    return query.where(turns.c.dataset_id == dataset.id, is_sample)


def count(dataset: Dataset, run: Run | None, filter: Filter) -> int:
    query = joined(dataset, run, func.count()).where(*conditions(dataset, filter))
    with dataset.store.read() as connection:
        return connection.execute(query).scalar_one()


def any_judged(dataset: Dataset, run: Run, *splits: str) -> bool:
    """Whether the run has scored a labelled sample in these splits, or with none given, in any."""
    query = joined(dataset, run, turns.c.id).where(kinds.wrong.is_not(None)).limit(1)
    with dataset.store.read() as connection:
        return connection.scalar(query.where(turns.c.split.in_(splits)) if splits else query) is not None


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
    page = joined(dataset, run, turns.c.id).where(*conditions(dataset, filter), *where)
    page = page.order_by(*ordering).offset(offset).limit(limit).correlate(None)
    before = turns.alias("before")
    previous = select(before.c.text).where(before.c.id == turns.c.id - 1, turns.c.position > 0)
    name = select(dialogues.c.name).where(dialogues.c.id == turns.c.dialogue_id)
    query = (
        joined(dataset, run, turns.c.id, name.scalar_subquery(), *turns.c["position", "text"])
        .add_columns(previous.scalar_subquery(), turns.c.split, kinds.confidence, _p.gate, _p.shift, kinds.doubt)
        .add_columns(_p.mended_text, kinds.kind_bits, _label, judged, _p.alone_intent_id, _p.fair_intent_id)
        .add_columns(kinds.suggested)
        .where(turns.c.id.in_(page))
        .order_by(*ordering)
    )
    with dataset.store.read() as connection:
        names = names_in(connection, dataset.id)
        rows: list[Any] = [
            (*row[:-6], kinds.kinds_in(row[-6]), *map(names.get, row[-5:])) for row in connection.execute(query)
        ]
    return [Sample(*row) for row in rows]


def sample_at(dataset: Dataset, run: Run | None, turn_id: int) -> Sample | None:
    return next(iter(find(dataset, run, Filter(), turns.c.id == turn_id)), None)


def wrong_or_of_a_kind(dataset: Dataset, run: Run) -> list[Sample]:
    return find(dataset, run, Filter(), kinds.wrong | kind.is_not(None))


def by_doubt(dataset: Dataset, run: Run, limit: int | None = None) -> list[Sample]:
    """The labelled samples, the likeliest wrong label first."""
    return find(dataset, run, Filter(), _label.is_not(None), order="doubt", limit=limit)


def by_cause(dataset: Dataset, run: Run, filter: Filter) -> tuple[Tally, dict[str, Tally]]:
    """The labelled, scored samples, and those of each cause, the costliest first. A sample may have several."""
    group = (kinds.kind_bits.label("bits"), kinds.wrong.label("is_wrong"))
    query = joined(dataset, run, *group, func.count()).where(*conditions(dataset, filter)).group_by("bits", "is_wrong")
    whole, causes = Tally(), dict.fromkeys(CAUSES, Tally())
    with dataset.store.read() as connection:
        for bits, wrong, size in connection.execute(query):
            if wrong is not None:
                whole += (part := Tally(size, size * wrong))
                for name in kinds.kinds_in(bits) or [UNEXPLAINED] * wrong:
                    causes[name] += part
    return whole, dict(sorted(causes.items(), key=lambda cause: -cause[1].wrong))


def kind_counts(dataset: Dataset, run: Run, filter: Filter) -> dict[str, int]:
    """How many samples are of each kind, how many are "unexplained", and how many are "wrong"."""
    whole, causes = by_cause(dataset, run, filter)
    return {name: tally.samples for name, tally in causes.items()} | {"wrong": whole.wrong}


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
    group = (label, _p.intent_id, truncated(_p.confidence * bins))
    query = joined(dataset, run, *group[:2], func.avg(_p.confidence), func.count())
    query = query.where(turns.c.split == split, label.is_not(None), _p.intent_id.is_not(None)).group_by(*group)
    with dataset.store.read() as connection:
        return [tuple(row) for row in connection.execute(query)]
