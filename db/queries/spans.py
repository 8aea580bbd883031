"""Reads a dataset's slots, and the spans that its turns have or that a run predicts."""

from collections import defaultdict
from collections.abc import Collection
from typing import Any

from sqlalchemy import ColumnElement, Connection, exists, select

from db.data.datasets import Dataset
from db.queries.expressions import inlined
from db.schema.data import turns
from db.schema.spans import annotations, predicted_spans, slots, span_log, spans
from gisnn.spans import Span, Spans

_later = span_log.alias("later")
_undone = exists().where(_later.c.turn_id == span_log.c.turn_id, _later.c.undoes == span_log.c.id)
stands = span_log.c.undoes.is_(None) & ~_undone.correlate_except(_later)
"""This is true of an entry in the span log that gives spans and has not been undone."""


def slot_names(dataset: Dataset) -> list[str]:
    """Gives the dataset's slots in alphabetical order. Where there are none, nothing about spans is shown."""
    with dataset.store.read() as connection:
        return slots_in(connection, dataset.id)


def slots_in(connection: Connection, dataset_id: int) -> list[str]:
    return sorted(connection.scalars(select(slots.c.name).filter_by(dataset_id=dataset_id)))


def spans_in(connection: Connection, dataset_id: int, *where: ColumnElement[bool]) -> dict[int, Spans]:
    """Gives the current spans of the annotated turns that meet the conditions on `turns`, by turn id."""
    if not slots_in(connection, dataset_id):
        return {}
    query = select(annotations.c.turn_id, *spans.c["start", "end", "slot", "value"])
    query = query.select_from(turns.join(annotations).outerjoin(spans)).where(*where)
    return _by_turn(connection.execute(query))


def predicted_in(connection: Connection, run_id: int, turn_ids: Collection[int]) -> dict[int, Spans]:
    """Gives the run's spans for those of these turns in which it found any, by turn id."""
    query = select(*predicted_spans.c["turn_id", "start", "end", "slot", "value"]).filter_by(run_id=run_id)
    return _by_turn(connection.execute(query.where(predicted_spans.c.turn_id.in_(inlined(list(turn_ids))))))


def spans_at(dataset: Dataset, run_id: int, turn_ids: Collection[int]) -> tuple[dict[int, Spans], dict[int, Spans]]:
    """Gives the labelled spans of these turns and the run's predicted ones, each by turn id."""
    with dataset.store.read() as connection:
        labelled = spans_in(connection, dataset.id, turns.c.id.in_(turn_ids))
        return labelled, predicted_in(connection, run_id, turn_ids)


def _by_turn(rows: Any) -> dict[int, Spans]:
    found: dict[int, list[Span]] = defaultdict(list)
    for turn_id, start, end, slot, value in rows:
        found[turn_id] += [] if start is None else [Span(start, end, slot, value)]
    return {turn_id: tuple(sorted(own, key=lambda span: span.start)) for turn_id, own in found.items()}
