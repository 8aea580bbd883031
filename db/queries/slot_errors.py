"""Defines the rules for slot errors, as SQL over today's spans and those that one run predicts.

A labelled span and a predicted one match if their start, end and slot are the same. A span without a match has exactly
one kind of error, which depends on what the other side has at its place:

- the same characters under another slot: `wrong_slot`;
- a span that overlaps it but starts or ends elsewhere, whatever its slot: `wrong_boundary`;
- nothing: `missed` if it is a labelled span, and `spurious` if it is a predicted one.

`drawing.spans` applies the same rule to the dialogue on screen.
"""

from collections.abc import Collection
from dataclasses import dataclass

from sqlalchemy import ColumnElement, FromClause, case, exists, func, literal_column, or_, select

from db.data.datasets import Dataset
from db.models.runs import all_runs
from db.queries.expressions import unindexed
from db.schema.data import turns
from db.schema.runs import predictions
from db.schema.spans import annotations, predicted_spans, spans

SLOT_ERRORS = ("missed", "spurious", "wrong_boundary", "wrong_slot")
OUTCOMES = ("right", "wrong_slot", "wrong_boundary", "missed", "spurious")
"""These are what may become of a span. In SQL each is its place here."""

annotated = exists().where(annotations.c.turn_id == turns.c.id).correlate_except(annotations)
"""Is true of a turn whose spans are known, though it may have none."""


@dataclass(frozen=True)
class Side:
    """A Side stands for a sample's labelled spans, or for its predicted ones."""

    table: FromClause
    own: ColumnElement[bool]  # ties the table's rows to the sample
    outcome: ColumnElement[int]  # a place in OUTCOMES

    def has(self, slots: Collection[str], *where: ColumnElement[bool]) -> ColumnElement[bool]:
        """Is true if one span meets the conditions and, where slots are given, is of one of them."""
        named = [self.table.c.slot.in_(slots)] if slots else []
        return exists().where(self.own, *named, *where).correlate_except(self.table)


def sides() -> tuple[Side, Side]:
    """Gives the labelled side and the predicted one, under aliases that no other part of a query has."""
    return _side(spans, predicted_spans, "missed"), _side(predicted_spans, spans, "spurious")


def slots_judged(dataset: Dataset) -> ColumnElement[bool]:
    """Is true of an annotated sample that a run with slots has scored.

    It is never true in the training split: a run has learned those spans, and no out-of-fold ones are kept.
    """
    able = [run.id for run in all_runs(dataset) if run.capabilities.slots]
    return (turns.c.split != "train") & unindexed(predictions.c.run_id).in_(able) & annotated


def has_slot(slots: Collection[str]) -> ColumnElement[bool]:
    """Is true of a sample with a labelled or a predicted span of one of these slots."""
    return or_(*(side.has(slots) for side in sides()))


def has_error(kinds: Collection[str] = SLOT_ERRORS, slots: Collection[str] = ()) -> ColumnElement[bool]:
    """Is true if one span has an error of these kinds and, where slots are given, is of one of them.

    It means something only where `slots_judged` holds.
    """
    found = []
    for side, foreign in zip(sides(), ("spurious", "missed"), strict=True):
        if wanted := [OUTCOMES.index(kind) for kind in kinds if kind != foreign]:
            found.append(side.has(slots, side.outcome.in_(wanted)))
    return or_(*found)


def _side(table: FromClause, opposite: FromClause, alone: str) -> Side:
    one, other = table.alias(), opposite.alias()
    same = (other.c.start == one.c.start) & (other.c.end == one.c.end)
    closeness = case(
        (same & (other.c.slot == one.c.slot), _code("right")),
        (same, _code("wrong_slot")),
        else_=_code("wrong_boundary"),
    )
    closest = select(func.min(closeness)).where(_of_sample(other), other.c.start < one.c.end, other.c.end > one.c.start)
    return Side(one, _of_sample(one), func.coalesce(closest.correlate_except(other).scalar_subquery(), _code(alone)))


def _code(outcome: str) -> ColumnElement[int]:
    return literal_column(str(OUTCOMES.index(outcome)))


def _of_sample(table: FromClause) -> ColumnElement[bool]:
    """Has the spans looked up from the sample, and never the other way round."""
    own = table.c.turn_id == unindexed(turns.c.id)
    return own & (table.c.run_id == unindexed(predictions.c.run_id)) if "run_id" in table.c else own
