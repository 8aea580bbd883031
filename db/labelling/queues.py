"""Says which samples a labelling queue has left for an annotator, and in what order.

A queue has no cursor. What is left is always worked out from the labels and the actions, so a shrinking filter skips
nothing and a restart loses no place.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from functools import cached_property
from hashlib import blake2b
from typing import Any

from sqlalchemy import ColumnElement, Row, Select, and_, case, exists, func, or_, select, true

from db.data.datasets import Dataset
from db.labelling.browsers import is_by, named
from db.labelling.labels import Basis, annotator_name, is_opinion, stands, stated_intent_id
from db.labelling.settings import Settings
from db.models.runs import Run
from db.queries import samples
from db.queries.expressions import scrambled, unindexed
from db.queries.filtering import Filter, conditions
from db.queries.scans import joined, scan
from db.schema.base import now
from db.schema.data import dialogues, labels, turns
from db.schema.labelling import actions, reservations
from db.schema.runs import predictions
from db.schema.spans import annotations

ORDERS = ("informative", "order", "random", "shifts", "test")
"""These are the queues of unlabelled samples, the default first."""

SPANS = "spans"
"""This is the name, and the key, of the queue of samples that have an intent but whose spans nobody has given."""

LEASE = timedelta(minutes=10)
"""This is how long samples stay reserved for a page that has gone quiet."""

SKIPPING = ("skip", "flag")
"""These actions move a queue past a sample without doing it."""

_shuffled, _percentile = scrambled(turns.c.id), scrambled(turns.c.id, 742_938_285) % 100
_of_turn = labels.c.turn_id == turns.c.id

_answer = exists().where(labels.c.turn_id == actions.c.turn_id, labels.c.id > actions.c.label_mark)
_answered = _answer.where(labels.c.source == "person", stands).correlate_except(labels)
open_flag = (actions.c.kind == "flag") & actions.c.stands & ~_answered
"""Is true of a flag that nobody has answered with a label."""

_opinions = select(func.count(stated_intent_id.distinct())).where(_of_turn, is_opinion(labels))
_settled = exists().where(_of_turn, labels.c.basis == "settles", stands).correlate_except(labels)
disputed = (_opinions.correlate_except(labels).scalar_subquery() > 1) & ~_settled
"""Is true of a turn whose annotators differ, until someone settles it."""


def shared(dataset: Dataset) -> Select:
    """Selects the ids of the turns that several annotators, or several browsers of one annotator, have labelled."""
    entry, turn = labels.alias(), turns.alias()
    query = select(unindexed(entry.c.turn_id)).join_from(entry, turn, turn.c.id == unindexed(entry.c.turn_id))
    query = query.where(entry.c.annotator.is_not(None), unindexed(turn.c.dataset_id) == dataset.id)
    return query.group_by(unindexed(entry.c.turn_id)).having(func.count(entry.c.annotator.distinct()) > 1)


@dataclass(frozen=True)
class Queue:
    name: str = ORDERS[0]  # one of ORDERS, or "flagged", "disagreements", SPANS, "filter" or "dialogue"
    labelled_too: bool = False  # for one of ORDERS
    filter: Filter = field(default_factory=Filter)  # for "filter", or to narrow one of ORDERS
    order: str = "file"  # of the filter's samples
    dialogue: str | None = None

    @property
    def is_open(self) -> bool:
        """Says whether it serves samples that need a label. The others serve samples to review."""
        return self.name in ORDERS and not self.labelled_too

    @property
    def is_review(self) -> bool:
        """Says whether each annotator may go through all of it. Elsewhere, what one has done is done for all."""
        return not self.is_open and self.name not in ("flagged", "disagreements", SPANS)

    @property
    def retrains(self) -> bool:
        """Says whether work in it may start a training. A review never does."""
        return self.is_open or self.name == SPANS

    @property
    def basis(self) -> Basis | None:
        return "blind" if self.is_open else "settles" if self.name == "disagreements" else None

    @property
    def reservation(self) -> str:
        """Names the samples reserved from it. It is stored, so it depends only on what has been chosen."""
        parts = [self.name, "review" if self.labelled_too else None, self.dialogue]
        if self.filter.narrowing or self.name == "filter":
            described = f"{self.filter!r} {self.order}"
            parts.append(blake2b(described.encode(), digest_size=6).hexdigest())
        return "-".join(filter(None, parts))

    @property
    def key(self) -> str:
        """Names what has been done in it. The open queues share one, so a skipped sample stays skipped."""
        return "open" if self.is_open else self.reservation


@dataclass(frozen=True)
class Serving:
    """A Serving is a queue as it stands for one annotator. The conditions and the order are for `query`."""

    dataset: Dataset
    run: Run | None
    annotator: str  # a name, or a browser's key; see db.labelling.browsers
    queue: Queue
    settings: Settings
    slots: Sequence[str] = ()  # the dataset's

    def query(self, *columns: Any) -> Select:
        return joined(self.dataset, self.run, *columns)

    def scan(self, query: Select) -> list[Row]:
        """Runs the query over the wanted samples."""
        return scan(self.dataset, self.run, query.where(self.wanted))

    @cached_property
    def wanted(self) -> ColumnElement[bool]:
        """Is true of a sample that is in the queue and not yet done, though it may be skipped or reserved."""
        name, passed = self.queue.name, turns.c.id.in_(self._passed(actions.c.kind == "label", self._own))
        if name == "flagged":
            return turns.c.id.in_(select(actions.c.turn_id).where(actions.c.dataset_id == self.dataset.id, open_flag))
        if name == "disagreements":
            return turns.c.id.in_(shared(self.dataset)) & disputed
        if name == SPANS:
            annotated = exists().where(annotations.c.turn_id == turns.c.id)
            return turns.c.intent_id.is_not(None) & ~annotated
        scope = [self._needs_label(reserving=False) if self.queue.is_open else ~passed]
        scope += conditions(self.dataset, self.queue.filter)
        if name == "test":
            scope.append(turns.c.split == "test")
        elif name == "shifts":
            scope += [turns.c.split != "test", predictions.c.shift.is_not(None)]
        elif name == "dialogue":
            dialogue = select(dialogues.c.id).filter_by(dataset_id=self.dataset.id, name=self.queue.dialogue)
            scope.append(turns.c.dialogue_id == dialogue.scalar_subquery())
        return and_(*scope)

    @cached_property
    def skipped(self) -> ColumnElement[bool]:
        return turns.c.id.in_(self._skips)

    @cached_property
    def free(self) -> ColumnElement[bool]:
        """Is true of a wanted sample that is not reserved for other annotators."""
        if self.queue.is_open:
            return self._needs_label(reserving=True)
        return true() if self.queue.is_review else turns.c.id.not_in(self._held_by_others)

    @cached_property
    def available(self) -> ColumnElement[bool]:
        return self.free & ~self.skipped

    @property
    def set_aside(self) -> ColumnElement[bool]:
        """Is true of the few samples that may be skipped or reserved, and quick to look up."""
        return turns.c.id.in_(self._skips.union(select(reservations.c.turn_id).where(self.reserved)))

    @property
    def reserved(self) -> ColumnElement[bool]:
        """Is true of other annotators' reservations that have not expired."""
        live = (reservations.c.dataset_id == self.dataset.id) & (reservations.c.renewed_at > now() - LEASE)
        return live & (reservations.c.annotator != self.annotator)

    @property
    def in_overlap(self) -> ColumnElement[bool]:
        """Is true of the samples that several annotators are to label."""
        return turns.c.imported_intent_id.is_(None) & (_percentile < self.settings.overlap)

    @property
    def free_choice(self) -> ColumnElement[bool]:
        """Is true of the samples that the default queue may pick among. The others must come as `order` has them."""
        unlabelled = turns.c.intent_id.is_(None) | self.queue.labelled_too
        return (turns.c.split == "train") & unlabelled

    @property
    def order(self) -> list[ColumnElement]:
        """Puts second opinions first, and the test split last and shuffled, so any part of it is a fair test.

        A review leaves to the end what others have reviewed or have reserved, so that a team shares it out.
        """
        name, split = self.queue.name, turns.c.split
        own: tuple[ColumnElement, ...] = {
            "informative": (split == "val", case((split == "train", predictions.c.confidence)).asc().nulls_last()),
            "shifts": (predictions.c.shift.desc(),),
        }.get(name, ())
        if name == "filter":
            own = samples.ORDERS[self.queue.order]
        first: list[ColumnElement] = []
        if self.queue.is_review:
            first = [turns.c.id.in_(self._passed(actions.c.kind == "label").union(self._held_by_others))]
        elif self.queue.is_open and self.settings.overlap:
            first = [turns.c.intent_id.is_(None)]
        last = _shuffled if name in ("informative", "random") else turns.c.id
        return [*first, case((split == "test", _shuffled), else_=-1), *own, last]

    @property
    def _skips(self) -> Select:
        return self._passed(actions.c.kind.in_(SKIPPING), self._own)

    @property
    def _own(self) -> ColumnElement[bool]:
        return is_by(actions.c.annotator, self.annotator)

    @property
    def _held_by_others(self) -> Select:
        return select(reservations.c.turn_id).where(self.reserved, reservations.c.reservation == self.queue.reservation)

    def _passed(self, *which: ColumnElement[bool]) -> Select:
        done = select(actions.c.item).filter_by(dataset_id=self.dataset.id, queue=self.queue.key)
        return done.where(actions.c.passes, *which)

    def _needs_label(self, *, reserving: bool) -> ColumnElement[bool]:
        """With `reserving`, a sample that another annotator has reserved counts as labelled by them."""
        once: ColumnElement[bool] = turns.c.intent_id.is_(None)
        if reserving:
            once &= turns.c.id.not_in(select(reservations.c.turn_id).where(self.reserved))
        if not self.settings.overlap:
            return once
        given = select(func.count(annotator_name.distinct())).where(_of_turn, stands).correlate_except(labels)
        taken: ColumnElement[int] = given.scalar_subquery()
        own: ColumnElement[int] = given.where(is_by(labels.c.annotator, self.annotator)).scalar_subquery()
        if reserving:
            holders = select(func.count(named(reservations.c.annotator).distinct())).correlate_except(reservations)
            holders = holders.where(reservations.c.turn_id == turns.c.id, self.reserved)
            taken += holders.scalar_subquery()
            in_other_browser = holders.where(is_by(reservations.c.annotator, self.annotator))
            own += in_other_browser.scalar_subquery()
        return or_(once, self.in_overlap & (own == 0) & (taken < self.settings.opinions))
