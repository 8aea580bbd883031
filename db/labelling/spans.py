"""The append-only log of spans, and the rule that picks each turn's current spans from it.

An entry gives all the spans of one turn. The latest standing entry of a person counts, or failing that the latest
imported one. It is stored with the text that it was given on, and is placed anew whenever that text is mended.
"""

from collections.abc import Collection, Iterable
from dataclasses import astuple
from typing import Any

from sqlalchemy import ColumnElement, Connection, delete, exists, func, insert, select

from db.data.datasets import Dataset, checked_name
from db.labelling.browsers import is_by, named
from db.labelling.labels import Outdated
from db.queries.expressions import parts, unindexed
from db.queries.spans import slots_in, spans_in, stands
from db.schema.base import now
from db.schema.data import turns
from db.schema.spans import annotations, slots, span_log, spans
from gisnn.errors import InputError
from gisnn.messages import Message
from gisnn.spans import Span, Spans, checked_spans, moved_spans

_TOGETHER = 10_000
_CLOSING = " ,.!?，。！？、…~"

precedence = (span_log.c.source == "person", span_log.c.id)
"""This orders a turn's standing entries so that the one that counts comes last."""


class UnknownSlot(InputError):
    """The dataset has no slot of that name."""


def slot_counts(dataset: Dataset) -> dict[str, int]:
    """Counts the current spans of each slot, in alphabetical order."""
    query = select(spans.c.slot, func.count()).where(spans.c.turn_id == turns.c.id).group_by(spans.c.slot)
    with dataset.store.read() as connection:
        if not (names := slots_in(connection, dataset.id)):
            return {}
        counts = dict(connection.execute(query.where(unindexed(turns.c.dataset_id) == dataset.id)).all())
    return {name: counts.get(name, 0) for name in names}


def add_slot(dataset: Dataset, name: str) -> bool:
    """Adds a slot, and says whether it is new."""
    with dataset.store.write("annotator") as connection:
        return bool(ensure_slots(connection, dataset.id, [name]))


def remove_slot(dataset: Dataset, name: str) -> None:
    """Removes a slot that no turn has a span of."""
    used = exists().where(spans.c.slot == name, spans.c.turn_id == turns.c.id, turns.c.dataset_id == dataset.id)
    with dataset.store.write() as connection:
        _require_slots(connection, dataset.id, {name})
        if connection.scalar(select(used)):
            raise InputError("The slot {name!r} has spans, so it cannot be removed.", name=name)
        connection.execute(delete(slots).filter_by(dataset_id=dataset.id, name=name))


def ensure_slots(connection: Connection, dataset_id: int, names: Iterable[str]) -> list[str]:
    """Adds the slots that are new, and gives their names."""
    new = sorted({checked_name(name, Message("A slot")) for name in names} - set(slots_in(connection, dataset_id)))
    if new:
        connection.execute(insert(slots), [{"dataset_id": dataset_id, "name": name} for name in new])
    return new


def require_valid(connection: Connection, dataset_id: int, text: str, given: Iterable[Span]) -> Spans:
    """Gives the spans in order, and refuses any that do not fit the text or name a slot which the dataset lacks."""
    if ordered := checked_spans(text, given):
        _require_slots(connection, dataset_id, {span.label for span in ordered})
    return ordered


def _require_slots(connection: Connection, dataset_id: int, names: set[str]) -> None:
    if unknown := names - set(slots_in(connection, dataset_id)):
        raise UnknownSlot("There is no slot {name!r}.", name=min(unknown))


def require_unchanged(connection: Connection, turn: Any, given: Spans, *, annotator: str, seen: int) -> None:
    """Refuses to override another person's or an import's spans since the entry `seen`, unless these agree."""
    query = select(named(span_log.c.annotator), span_log.c.source).where(span_log.c.turn_id == turn.id)
    query = query.where(span_log.c.id > seen, stands | (span_log.c.undoes <= seen), ~_is_own(annotator))
    query = query.where(span_log.c.source != "repeat")
    change = connection.execute(query.order_by(span_log.c.id.desc())).first()
    if change and spans_in(connection, turn.dataset_id, turns.c.id == turn.id).get(turn.id) not in (None, given):
        if change.source == "import":
            raise Outdated("An import has changed the spans meanwhile, so your choice was not saved.")
        raise Outdated("{who} has changed the spans meanwhile, so your choice was not saved.", who=change[0])


def _is_own(annotator: str) -> ColumnElement[bool]:
    return (span_log.c.source == "person") & is_by(span_log.c.annotator, annotator)


def append(
    connection: Connection,
    dataset_id: int,
    turn: Any,
    given: Collection[Span],
    *,
    annotator: str,
    similar: Collection[int] = (),
) -> int:
    """Logs a person's spans for a row of `turns`, and gives the entry's id.

    Those of the `similar` turns where the spans are sure to fit get entries too, which follow it and have its time.
    """
    ordered = require_valid(connection, dataset_id, turn.text, given)
    texts = {turn.id: turn.text} | _fitting(connection, turn.text, ordered, similar, annotator)
    entry = {"spans": [astuple(span) for span in ordered], "source": "person", "annotator": annotator}
    adding = insert(span_log).values(created_at=now()).returning(span_log.c.id)
    entry_id = min(connection.scalars(adding, [entry | {"turn_id": id, "text": text} for id, text in texts.items()]))
    refresh_spans(connection, texts)
    return entry_id


def _fitting(
    connection: Connection, text: str, given: Spans, turn_ids: Collection[int], annotator: str
) -> dict[int, str]:
    """Gives the texts of the turns that nobody else has given spans, and that these spans are sure to fit.

    Unless there are no spans, only the closing punctuation may differ: a final particle may be part of a name.
    """
    if not turn_ids:
        return {}
    anothers = exists().where(span_log.c.turn_id == turns.c.id, stands, ~_is_own(annotator))
    others = connection.execute(select(*turns.c["id", "text"]).where(turns.c.id.in_(turn_ids), ~anothers))
    return {
        id: other
        for id, other in others
        if not given or (other.rstrip(_CLOSING) == text.rstrip(_CLOSING) and other.startswith(text[: given[-1].end]))
    }


def take_back(connection: Connection, entry_id: int, *, annotator: str) -> None:
    """Undoes one of the annotator's own entries, and those logged with it. Undoing it again does nothing."""
    time = connection.scalar(select(span_log.c.created_at).filter_by(id=entry_id))
    together = select(*span_log.c["id", "turn_id"]).where(span_log.c.id >= entry_id, span_log.c.created_at == time)
    found: dict[int, int] = dict(connection.execute(together.where(stands, _is_own(annotator))).all())
    if found:
        rows = [{"turn_id": turn_id, "undoes": id} for id, turn_id in found.items()]
        connection.execute(insert(span_log).values(source="person", annotator=annotator), rows)
        refresh_spans(connection, found.values())


def logged(entry: Any) -> Spans:
    """Gives the spans of a row of the log, whose offsets refer to that row's text."""
    return tuple(Span(*one) for one in entry.spans)


def placed(entry: Any, text: str) -> Spans | None:
    """Gives the spans of a row of the log in the turn's present text, or None where their place is in doubt."""
    return moved_spans(entry.text, text, logged(entry))


def refresh_spans(connection: Connection, turn_ids: Collection[int]) -> None:
    """Works out these turns' current spans again, after a change to their entries or their texts."""
    query = select(*span_log.c["turn_id", "text", "spans"], turns.c.text.label("present"), turns.c.dataset_id)
    query = query.join(turns).where(stands).order_by(*precedence)
    for part in parts(list(turn_ids), _TOGETHER):
        latest = {entry.turn_id: entry for entry in connection.execute(query.where(span_log.c.turn_id.in_(part)))}
        current = {id: placed(entry, entry.present) for id, entry in latest.items()}
        connection.execute(delete(annotations).where(annotations.c.turn_id.in_(part)))
        if known := [{"turn_id": id} for id, own in current.items() if own is not None]:
            connection.execute(insert(annotations), known)
        if rows := [(id, *astuple(span)) for id, own in current.items() for span in own or ()]:
            connection.execute(insert(spans), [dict(zip(spans.c.keys(), row, strict=True)) for row in rows])
            ensure_slots(connection, latest[rows[0][0]][-1], {row[3] for row in rows})  # an undo may bring one back
