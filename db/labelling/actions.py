"""Stores what is done on the labelling page. Each action is applied once, however often it is sent."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal
from uuid import uuid4

from sqlalchemy import Connection, exists, func, insert, select, update

from db.data.datasets import Dataset, checked_name
from db.labelling import labels, spans
from db.labelling.browsers import is_by
from db.labelling.labels import Basis
from db.labelling.queues import SKIPPING, SPANS
from db.labelling.reservations import discard, put_back
from db.models.edits import forget
from db.queries.expressions import unindexed
from db.schema import data
from db.schema.base import now
from db.schema.data import turns
from db.schema.labelling import actions
from gisnn.dialogue import ORIGINAL
from gisnn.errors import InputError
from gisnn.formats.limits import TURN_CHARACTERS
from gisnn.formats.values import UNSTORABLE
from gisnn.messages import Message
from gisnn.spans import Spans

MAX_NOTE = 2000


@dataclass(frozen=True)
class Action:
    kind: Literal["label", "spans", "skip", "flag", "mend", "undo", "restart"]
    annotator: str
    event: str = field(default_factory=lambda: uuid4().hex)
    queue: str = ""  # the queue's key, reservation and basis; see db.labelling.queues.Queue
    reservation: str = ""
    basis: Basis | None = None
    item: int | None = None  # the sample on screen
    turn: int | None = None  # the turn acted on: that, or another in its dialogue
    text: str = ""  # the intent, the note, the mended text, or the event to undo
    suggested: str | None = None
    similar: Sequence[int] = ()  # near-identical samples that get the same label
    new_intent: bool = False  # whether the label is meant to add an intent
    shown: str | None = None  # the turn's text on screen
    seen: int | None = None  # the turn's last log entry when its label was put on screen
    spans: Spans | None = None  # all of the turn's, with a label, alone, or in a mended text; None leaves them be
    spans_seen: int | None = None  # the turn's last entry in the span log when its spans were put on screen


def apply(dataset: Dataset, sent: Sequence[Action]) -> dict[str, str | None]:
    """Stores the actions, and gives by event None or why it was refused. A refused action changes nothing."""
    with dataset.store.labelling(*(action.annotator for action in sent)) as connection:
        known = select(*actions.c["event", "refusal"]).where(actions.c.event.in_([action.event for action in sent]))
        outcomes = dict(connection.execute(known).all())
        for action in sent:
            if action.event not in outcomes:
                outcomes[action.event] = _store(connection, dataset.id, action)
    return outcomes


def mend(dataset: Dataset, turn_id: int, text: str, *, annotator: str) -> None:
    """Changes a turn's text, and keeps the original."""
    require(dataset, Action("mend", annotator, turn=turn_id, text=text))


def require(dataset: Dataset, action: Action) -> None:
    """Stores one action, and raises its refusal."""
    if refusal := apply(dataset, [action])[action.event]:
        raise InputError(refusal)


def record(
    dataset: Dataset, turn_id: int, intent: str | None, given: Spans | None, *, annotator: str, **options: Any
) -> None:
    """Stores a turn's label, its spans, or both in one transaction. The options are those of `labels.append`."""
    with dataset.store.labelling(annotator) as connection:
        if intent is not None:
            labels.append(connection, dataset.id, [turn_id], intent, annotator=annotator, **options)
        action = Action("spans", checked_name(annotator, Message("An annotator")), turn=turn_id, spans=given)
        _spans(connection, dataset.id, action)


def _store(connection: Connection, dataset_id: int, action: Action) -> str | None:
    row: dict[str, Any] = {"passes": False, "stands": False, "refusal": None, "created_at": now()}
    try:
        checked_name(action.annotator, Message("An annotator"))
        if UNSTORABLE.search(action.text):
            raise InputError("That text holds a NUL character, or half of a character. Type it again.")
        row |= {"stands": True} | _KINDS[action.kind](connection, dataset_id, action)  # each checks before it writes
    except InputError as error:
        row["refusal"] = error.message
    row |= {name: getattr(action, name) for name in ("event", "kind", "annotator", "queue", "item")}
    connection.execute(insert(actions), row | {"dataset_id": dataset_id, "turn_id": action.turn})
    if row["passes"]:
        discard(connection, dataset_id, action.annotator, action.reservation, action.item)
    return row["refusal"]


def _label(connection: Connection, dataset_id: int, action: Action) -> dict[str, Any]:
    on_item, turn = action.turn == action.item, _as_shown(connection, dataset_id, action)
    similar = _similar(connection, dataset_id, action)
    _check_spans(connection, action, turn, turn.text)
    # A blind queue shows the label of a turn that was imported with one, so a change of that is a correction.
    keeps_basis = turn.imported_intent_id is None if action.basis == "blind" else on_item
    label_ids = labels.append(
        connection,
        dataset_id,
        [turn.id, *similar],
        action.text,
        annotator=action.annotator,
        suggested=action.suggested,
        new_intent=action.new_intent,
        seen=action.seen,
        basis=action.basis if keeps_basis else None,
    )
    return _give_spans(connection, action, turn, similar) | {"label_ids": label_ids, "passes": on_item}


def _spans(connection: Connection, dataset_id: int, action: Action) -> dict[str, Any]:
    turn = _as_shown(connection, dataset_id, action)
    _check_spans(connection, action, turn, turn.text)
    return _give_spans(connection, action, turn, _similar(connection, dataset_id, action))


def _check_spans(connection: Connection, action: Action, turn: Any, text: str) -> None:
    """Refuses spans that do not fit `text`, or that would override a change that the annotator has not seen."""
    if action.spans is None:
        return
    if turn.speaker != "user":
        raise InputError("Only a user's turn can have spans.")
    spans.require_valid(connection, turn.dataset_id, text, action.spans)
    if action.spans_seen is not None:
        spans.require_unchanged(connection, turn, action.spans, annotator=action.annotator, seen=action.spans_seen)


def _give_spans(connection: Connection, action: Action, turn: Any, similar: Sequence[int] = ()) -> dict[str, Any]:
    if action.spans is None:
        return {}
    entry = spans.append(connection, turn.dataset_id, turn, action.spans, annotator=action.annotator, similar=similar)
    return {"span_entry": entry, "passes": action.queue == SPANS and action.turn == action.item}


def _similar(connection: Connection, dataset_id: int, action: Action) -> Sequence[int]:
    """Gives the action's near-identical samples that have no label, or the annotator's own blind one to replace."""
    if not action.similar:
        return []
    entry = data.labels
    own = exists().where(entry.c.turn_id == turns.c.id, entry.c.basis == "blind", labels.says(entry))
    own = own.where(is_by(entry.c.annotator, action.annotator))
    query = select(turns.c.id).where(turns.c.id.in_(action.similar), unindexed(turns.c.dataset_id) == dataset_id)
    return connection.scalars(query.where(turns.c.intent_id.is_(None) | own)).all()


def _skip(connection: Connection, dataset_id: int, action: Action) -> dict[str, Any]:
    _turn(connection, dataset_id, action.item)
    return {"passes": True}


def _flag(connection: Connection, dataset_id: int, action: Action) -> dict[str, Any]:
    if (count := len(action.text)) > MAX_NOTE:
        raise InputError("A note has at most {most:,} characters, not {count:,}.", most=MAX_NOTE, count=count)
    mark = connection.scalar(select(func.max(data.labels.c.id))) or 0
    return _skip(connection, dataset_id, action) | {"text": action.text.strip(), "label_mark": mark}


def _mend(connection: Connection, dataset_id: int, action: Action) -> dict[str, Any]:
    if not action.text.strip() or len(action.text) > TURN_CHARACTERS:
        raise InputError("A turn's text has 1 to {most:,} characters, and is not blank.", most=TURN_CHARACTERS)
    turn = _as_shown(connection, dataset_id, action)
    _check_spans(connection, action, turn, action.text)
    _set_text(connection, dataset_id, turn, action.text)
    given = _give_spans(connection, action, _turn(connection, dataset_id, turn.id))
    return given | {"text": action.text, "before": turn.text}


def _undo(connection: Connection, dataset_id: int, action: Action) -> dict[str, Any]:
    own = select(actions).filter_by(dataset_id=dataset_id, event=action.text, stands=True)
    if done := connection.execute(own.where(is_by(actions.c.annotator, action.annotator))).first():
        if done.kind == "mend":
            if (turn := _turn(connection, dataset_id, done.turn_id)).text != done.text:
                raise InputError("That text has been mended again since, so the earlier mend cannot be undone.")
            _set_text(connection, dataset_id, turn, done.before)
        labels.take_back(connection, dataset_id, done.label_ids or [], annotator=action.annotator)
        if done.span_entry:
            spans.take_back(connection, done.span_entry, annotator=action.annotator)
        connection.execute(update(actions).filter_by(id=done.id).values(stands=False, passes=False))
        if done.passes:
            put_back(connection, dataset_id, action.annotator, action.reservation, done.item)
    return {"stands": False}


def _restart(connection: Connection, dataset_id: int, action: Action) -> dict[str, Any]:
    """Brings back what the annotator skipped; with the text "all", also what they reviewed."""
    own = update(actions).filter_by(dataset_id=dataset_id, queue=action.queue)
    own = own.where(is_by(actions.c.annotator, action.annotator))
    own = own if action.text == "all" else own.where(actions.c.kind.in_(SKIPPING))
    connection.execute(own.values(passes=False))
    return {"stands": False}


_KINDS = {
    "label": _label,
    "spans": _spans,
    "skip": _skip,
    "flag": _flag,
    "mend": _mend,
    "undo": _undo,
    "restart": _restart,
}


def _turn(connection: Connection, dataset_id: int, turn_id: int | None) -> Any:
    if not (turn := connection.execute(select(turns).filter_by(id=turn_id, dataset_id=dataset_id)).first()):
        raise InputError("That turn is not in this dataset. The import that added it may have been undone.")
    return turn


def _as_shown(connection: Connection, dataset_id: int, action: Action) -> Any:
    """Gives the action's turn, unless its text is no longer the one that the annotator judged."""
    turn = _turn(connection, dataset_id, action.turn)
    if action.shown not in (None, turn.text):
        raise labels.Outdated("The text has been changed meanwhile, so your choice was not saved.")
    return turn


def _set_text(connection: Connection, dataset_id: int, turn: Any, text: str) -> None:
    """Changes the turn's text, and drops what runs predicted from the old one, to be scored again."""
    if text != turn.text:
        meta = {ORIGINAL: turn.text} | (turn.meta or {})
        if meta[ORIGINAL] == text:
            del meta[ORIGINAL]
        connection.execute(update(turns).filter_by(id=turn.id).values(text=text, meta=meta or None))
        forget(connection, dataset_id, turn)
        spans.refresh_spans(connection, [turn.id])
