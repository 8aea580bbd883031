"""The append-only label log, and the rule that picks each turn's current label from it.

The current label is the latest one given by a person here and not undone; failing that, the latest imported.
"""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, Select, exists, func, insert, select, update

from db.datasets import Dataset, checked_name, ensure_intents
from db.schema.data import dialogues, intents, labels, turns
from gisnn.errors import InputError

_later = labels.alias("later")
stands = labels.c.undoes.is_(None) & ~exists().where(
    _later.c.turn_id == labels.c.turn_id, _later.c.undoes == labels.c.id
)
"""True of a log entry that gives a label and has not been undone."""


@dataclass(frozen=True)
class Entry:
    id: int
    dialogue: str
    turn: int
    text: str
    intent: str | None
    undoes: int | None
    stands: bool
    source: str
    annotator: str | None
    suggested: str | None
    time: datetime | None


def record(
    dataset: Dataset,
    turn_id: int,
    intent: str,
    *,
    annotator: str,
    event: str | None = None,
    suggested: str | None = None,
) -> None:
    """Labels a user's turn, which makes it a sample. A new intent is added. A repeated `event` does nothing."""
    intent, annotator = checked_name(intent, "An intent"), checked_name(annotator, "An annotator")
    with dataset.store.write() as connection:
        if _repeated(connection, event):
            return
        speaker = connection.scalar(select(turns.c.speaker).filter_by(id=turn_id, dataset_id=dataset.id))
        if speaker != "user":
            raise InputError("Only a user's turn in this dataset can have an intent.")
        ids = ensure_intents(connection, dataset.id, [intent])
        entry = {"intent_id": ids[intent], "suggested_intent_id": ids.get(suggested or "")}
        connection.execute(
            insert(labels).values(turn_id=turn_id, source="person", annotator=annotator, event=event, **entry)
        )
        connection.execute(update(turns).filter_by(id=turn_id).values(target=True))
        refresh_current(connection, [turn_id])


def undo(dataset: Dataset, label_id: int, *, annotator: str) -> None:
    """Takes back one of the annotator's own labels. Undoing it again does nothing."""
    query = select(labels.c.turn_id).join(turns).where(labels.c.id == label_id, turns.c.dataset_id == dataset.id)
    query = query.where(labels.c.source == "person", labels.c.annotator == annotator, stands)
    with dataset.store.write() as connection:
        if turn_id := connection.scalar(query):
            connection.execute(
                insert(labels).values(turn_id=turn_id, undoes=label_id, source="person", annotator=annotator)
            )
            refresh_current(connection, [turn_id])


def log(dataset: Dataset, turn_id: int | None = None) -> list[Entry]:
    """Of one turn or of the whole dataset, oldest first."""
    given, suggested = intents.alias(), intents.alias()
    query = (
        select(labels.c.id, dialogues.c.name, *turns.c["position", "text"], given.c.name, labels.c.undoes, stands)
        .add_columns(labels.c.source, labels.c.annotator, suggested.c.name, labels.c.created_at)
        .select_from(labels.join(turns).join(dialogues))
        .outerjoin(given, given.c.id == labels.c.intent_id)
        .outerjoin(suggested, suggested.c.id == labels.c.suggested_intent_id)
        .where(turns.c.dataset_id == dataset.id)
        .order_by(labels.c.id)
    )
    with dataset.store.read() as connection:
        return [Entry(*row) for row in connection.execute(query.where(turns.c.id == turn_id) if turn_id else query)]


def refresh_current(connection: Connection, turn_ids: Collection[int]) -> None:
    of_turn: Select = select(labels.c.intent_id).where(labels.c.turn_id == turns.c.id).limit(1)
    current = of_turn.where(stands).order_by((labels.c.source == "person").desc(), labels.c.id.desc())
    imported = of_turn.where(labels.c.source == "import").order_by(labels.c.id.desc())
    change = update(turns).values(
        intent_id=current.scalar_subquery(),
        imported_intent_id=func.coalesce(turns.c.imported_intent_id, imported.scalar_subquery()),
    )
    listed = list(turn_ids)
    for start in range(0, len(listed), 10_000):
        connection.execute(change.where(turns.c.id.in_(listed[start : start + 10_000])))


def _repeated(connection: Connection, event: str | None) -> bool:
    return event is not None and bool(connection.scalar(select(exists().where(labels.c.event == event))))
