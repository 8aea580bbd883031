"""The append-only log of spans, and the rule that picks each turn's current spans from it.

An entry gives all the spans of one turn. The latest standing entry of a person counts, or failing that the latest
imported one. It is stored with the text that it was given on, and is placed anew whenever that text is mended.
"""

from collections.abc import Collection, Iterable
from dataclasses import astuple
from typing import Any

from sqlalchemy import Connection, delete, exists, insert, select

from db.data.datasets import Dataset, checked_name
from db.labelling.browsers import is_by
from db.queries.spans import slots_in, stands
from db.schema.data import turns
from db.schema.spans import annotations, slots, span_log, spans
from gisnn.errors import InputError
from gisnn.messages import Message
from gisnn.spans import Span, checked_spans, moved_spans

_TOGETHER = 10_000


def add_slot(dataset: Dataset, name: str) -> None:
    with dataset.store.write("annotator") as connection:
        ensure_slots(connection, dataset.id, [name])


def remove_slot(dataset: Dataset, name: str) -> None:
    """Removes a slot that no turn has a span of."""
    used = exists().where(spans.c.slot == name, spans.c.turn_id == turns.c.id, turns.c.dataset_id == dataset.id)
    with dataset.store.write() as connection:
        if connection.scalar(select(used)):
            raise InputError("The slot {name!r} has spans, so it cannot be removed.", name=name)
        connection.execute(delete(slots).filter_by(dataset_id=dataset.id, name=name))


def ensure_slots(connection: Connection, dataset_id: int, names: Iterable[str]) -> list[str]:
    """Adds the slots that are new, and gives their names."""
    new = sorted({checked_name(name, Message("A slot")) for name in names} - set(slots_in(connection, dataset_id)))
    if new:
        connection.execute(insert(slots), [{"dataset_id": dataset_id, "name": name} for name in new])
    return new


def require_valid(connection: Connection, dataset_id: int, text: str, given: Iterable[Span]) -> None:
    """Refuses spans that do not fit the text, or that name a slot which the dataset lacks."""
    if unknown := {span.label for span in checked_spans(text, given)} - set(slots_in(connection, dataset_id)):
        raise InputError("There is no slot {name!r}.", name=min(unknown))


def append(connection: Connection, dataset_id: int, turn: Any, given: Collection[Span], *, annotator: str) -> int:
    """Logs a person's spans for a row of `turns`, and gives the entry's id."""
    require_valid(connection, dataset_id, turn.text, given)
    entry = {"text": turn.text, "spans": [astuple(span) for span in checked_spans(turn.text, given)]}
    adding = insert(span_log).values(turn_id=turn.id, source="person", annotator=annotator, **entry)
    entry_id = connection.execute(adding.returning(span_log.c.id)).scalar_one()
    refresh_spans(connection, [turn.id])
    return entry_id


def take_back(connection: Connection, entry_id: int, *, annotator: str) -> None:
    """Undoes one of the annotator's own entries. Undoing it again does nothing."""
    own = select(span_log.c.turn_id).filter_by(id=entry_id, source="person")
    if turn_id := connection.scalar(own.where(stands, is_by(span_log.c.annotator, annotator))):
        undoing = {"turn_id": turn_id, "undoes": entry_id, "source": "person", "annotator": annotator}
        connection.execute(insert(span_log).values(undoing))
        refresh_spans(connection, [turn_id])


def refresh_spans(connection: Connection, turn_ids: Collection[int]) -> None:
    """Works out these turns' current spans again, after a change to their entries or their texts."""
    listed = list(turn_ids)
    query = select(*span_log.c["turn_id", "text", "spans"], turns.c.text, turns.c.dataset_id).join(turns).where(stands)
    query = query.order_by(span_log.c.source == "person", span_log.c.id)
    for part in (listed[start : start + _TOGETHER] for start in range(0, len(listed), _TOGETHER)):
        latest = {turn_id: rest for turn_id, *rest in connection.execute(query.where(span_log.c.turn_id.in_(part)))}
        placed = {
            id: moved_spans(old, new, tuple(Span(*one) for one in own)) for id, (old, own, new, _) in latest.items()
        }
        connection.execute(delete(annotations).where(annotations.c.turn_id.in_(part)))
        if known := [{"turn_id": id} for id, own in placed.items() if own is not None]:
            connection.execute(insert(annotations), known)
        if rows := [(id, *astuple(span)) for id, own in placed.items() for span in own or ()]:
            connection.execute(insert(spans), [dict(zip(spans.c.keys(), row, strict=True)) for row in rows])
            ensure_slots(connection, latest[rows[0][0]][-1], {row[3] for row in rows})  # an undo may bring one back
