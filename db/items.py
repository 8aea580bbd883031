"""What the labelling page is told of a sample. What an annotator must not see never leaves the server."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import datetime

from sqlalchemy import ColumnElement, Connection, case, func, select

from db import labels as log
from db.actions import ORIGINAL
from db.datasets import Dataset, names_in, previous_text
from db.kinds import judged
from db.labels import says, stated_intent_id
from db.queues import Serving, open_flag
from db.schema.data import dialogues, first_words, labels, turns, words
from db.schema.labelling import actions
from db.schema.runs import predictions

AROUND = 20
"""Turns shown on each side of a sample."""

MAX_TWINS = 30
_RECENT = 30
_says = says(labels)
_MAX_ALIKE = 5000  # samples looked at for the twins of one hand


@dataclass(frozen=True)
class Said:
    id: int
    position: int
    speaker: str
    text: str
    original: str | None
    label: str | None


@dataclass(frozen=True)
class Item:
    id: int
    dialogue: str
    split: str
    suggestion: str | None
    confidence: float | None
    turns: list[Said] = field(default_factory=list)
    twins: list[tuple[int, str, str]] = field(default_factory=list)  # turn id, the turn before, text
    notes: list[tuple[str, str]] = field(default_factory=list)  # annotator, note
    opinions: list[tuple[str, str]] = field(default_factory=list)  # annotator, intent


@dataclass(frozen=True)
class Happening:
    time: datetime | None
    kind: str  # "label", "import", "settles", "flag" or "mend"
    annotator: str | None
    text: str  # the intent, the note or the new text
    before: str | None  # the suggested intent, or the old text
    undone: bool
    given_as: str | None = None


def items(serving: Serving, turn_ids: Collection[int]) -> list[Item]:
    if not turn_ids:
        return []
    hidden = turns.c.split == "test"
    if serving.queue.is_open:  # a model may simply remember another annotator's label
        hidden |= turns.c.intent_id.is_not(None)
    confidence = case((~hidden & (judged == predictions.c.intent_id), predictions.c.confidence))
    name = select(dialogues.c.name).where(dialogues.c.id == turns.c.dialogue_id).scalar_subquery()
    query = serving.query(turns.c.id, name, turns.c.split, case((~hidden, judged)), confidence)
    sample = turns.alias("sample")
    near = (turns.c.dialogue_id == sample.c.dialogue_id) & (func.abs(turns.c.position - sample.c.position) <= AROUND)
    around = select(sample.c.id, *_said_columns(serving)).join_from(sample, turns, near)
    with serving.dataset.store.read() as connection:
        names = names_in(connection, serving.dataset.id)
        found = {
            id: Item(id, dialogue, split, names.get(intent_id), sure)
            for id, dialogue, split, intent_id, sure in connection.execute(query.where(turns.c.id.in_(turn_ids)))
        }
        for id, *row in connection.execute(around.where(sample.c.id.in_(found)).order_by(turns.c.id)):
            found[id].turns.append(_said(row, names))
        if serving.queue.is_open:
            _add_twins(connection, serving, found)
        else:
            flags = select(*actions.c["turn_id", "annotator", "text"]).where(actions.c.turn_id.in_(found), open_flag)
            for id, annotator, note in connection.execute(flags.order_by(actions.c.id)):
                found[id].notes.append((annotator, note))
            given = select(labels.c.turn_id, labels.c.annotator, stated_intent_id).where(says(labels, opinion=True))
            for id, annotator, intent_id in connection.execute(given.where(labels.c.turn_id.in_(found))):
                found[id].opinions.append((annotator, names[intent_id]))
    return list(found.values())


def said(serving: Serving, turn_ids: Collection[int]) -> list[Said]:
    query = select(*_said_columns(serving)).where(turns.c.id.in_(turn_ids), turns.c.dataset_id == serving.dataset.id)
    with serving.dataset.store.read() as connection:
        names = names_in(connection, serving.dataset.id)
        return [_said(list(row), names) for row in connection.execute(query)]


def recent(serving: Serving) -> list[dict]:
    """The annotator's last actions in this queue that can still be undone, oldest first."""
    query = select(*actions.c["event", "kind", "item"], actions.c.turn_id.label("turn"))
    own = {"dataset_id": serving.dataset.id, "queue": serving.queue.key, "annotator": serving.annotator}
    query = query.filter_by(stands=True, **own).order_by(actions.c.id.desc()).limit(_RECENT)
    with serving.dataset.store.read() as connection:
        return [dict(row) for row in connection.execute(query).mappings()][::-1]


def history(dataset: Dataset, turn_id: int, *, only: str | None = None) -> list[Happening]:
    """All that has been done to a turn, oldest first. With `only`, other annotators' labels and flags are left out."""
    found = [
        Happening(
            entry.time,
            "import" if entry.source == "import" else "settles" if entry.role == "settles" else "label",
            entry.annotator,
            entry.intent,
            entry.suggested,
            not entry.stands,
            entry.given_as,
        )
        for entry in log.log(dataset, turn_id)
        if entry.intent
    ]
    query = select(*actions.c["kind", "annotator", "text", "before"], actions.c.created_at.label("time"))
    query = query.add_columns((~actions.c.stands).label("undone"))
    query = query.filter_by(dataset_id=dataset.id, turn_id=turn_id, refusal=None)
    with dataset.store.read() as connection:
        rows = connection.execute(query.where(actions.c.kind.in_(("flag", "mend"))))
        found += [Happening(**row) for row in rows.mappings()]
    found.sort(key=lambda happening: happening.time.timestamp() if happening.time else 0)
    return [one for one in found if only is None or one.kind == "mend" or one.annotator in (only, None)]


def _said_columns(serving: Serving) -> list[ColumnElement]:
    label: ColumnElement = turns.c.intent_id
    if serving.queue.is_open:
        own = select(stated_intent_id).where(labels.c.turn_id == turns.c.id, labels.c.annotator == serving.annotator)
        own = own.where(_says).order_by(labels.c.id.desc()).limit(1).correlate(turns)
        label = func.coalesce(own.scalar_subquery(), turns.c.imported_intent_id)
    return [*turns.c["id", "position", "speaker", "text", "meta"], label]


def _said(row: list, names: dict[int, str]) -> Said:
    id, position, speaker, text, meta, intent_id = row
    original = (meta or {}).get(ORIGINAL)
    return Said(id, position, speaker, text, None if original is None else str(original), names.get(intent_id))


def _add_twins(connection: Connection, serving: Serving, found: dict[int, Item]) -> None:
    """Unlabelled samples with the same words, punctuation and final particles aside, and the same prediction.

    The prediction stands for the history, which can change what the same words mean. Test samples have no twins.
    """
    query = serving.query(turns.c.id, words, predictions.c.intent_id)
    query = query.where(turns.c.intent_id.is_(None), turns.c.split != "test")
    keys = {id: tuple(key) for id, *key in connection.execute(query.where(turns.c.id.in_(found))) if key[0]}
    starts = select(first_words).where(turns.c.id.in_(keys)).correlate(None)
    query = query.add_columns(func.coalesce(previous_text, ""), turns.c.text).where(
        first_words.in_(starts), serving.available
    )
    groups: dict[tuple, list[tuple[int, str, str]]] = defaultdict(list)
    for id, text_key, intent_id, earlier, text in sorted(connection.execute(query.limit(_MAX_ALIKE))):
        if len(group := groups[text_key, intent_id]) <= MAX_TWINS:
            group.append((id, earlier, text))
    for id, key in keys.items():
        found[id].twins.extend([twin for twin in groups[key] if twin[0] != id][:MAX_TWINS])
