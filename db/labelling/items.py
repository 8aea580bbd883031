"""Reads what the labelling page is told of a sample. What an annotator must not see never leaves the server."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cache, partial
from typing import Any

from sqlalchemy import ColumnElement, Connection, case, func, select, true

from db.data.clips import clips_of
from db.data.datasets import Dataset, names_in, previous_text
from db.labelling import labels as log
from db.labelling.browsers import is_by, name_of, named
from db.labelling.hints import telling_values, without_hints
from db.labelling.labels import annotator_name, is_opinion, last_entry, says, stated_intent_id
from db.labelling.queues import SPANS, Serving, open_flag
from db.labelling.shown_spans import Shown, shown_spans, span_entries
from db.queries.expressions import unindexed
from db.queries.kinds import judged, learned
from db.queries.spans import predicted_in
from db.schema.data import dialogues, first_words, labels, turns, words
from db.schema.labelling import actions
from db.schema.runs import predictions
from gisnn.data.alternatives import Alternative, alternatives_to
from gisnn.data.metadata import shown_metadata
from gisnn.dialogue import ORIGINAL, Turn
from gisnn.formats.audio.keys import clip_path
from gisnn.spans import Span, Spans

AROUND = 20
"""This many turns are shown on each side of a sample."""

MAX_SIMILAR = 30
_RECENT = 30
_says, _opinion = says(labels), is_opinion(labels)
_actor, _text_before = named(actions.c.annotator), func.coalesce(previous_text, "")
_MAX_ALIKE = 5000  # samples searched for those near-identical to one page's reserved ones


@dataclass(frozen=True)
class Said:
    id: int
    position: int
    speaker: str
    text: str
    original: str | None
    label: str | None
    seen: int | None  # its last log entry; None where the annotator is not shown the current label
    spans: Spans | None = None  # this and `spans_seen` are as in db.labelling.shown_spans.Shown
    spans_seen: int | None = None
    clip: str | None = None  # its address
    clip_missing: bool = False  # whether the turn names a clip that has not been imported
    alternatives: Sequence[Alternative] = ()
    metadata: Mapping[str, str] = field(default_factory=dict)  # of a user's turn and its dialogue


@dataclass(frozen=True)
class Item:
    id: int
    dialogue: str
    split: str
    suggestion: str | None
    confidence: float | None
    turns: list[Said] = field(default_factory=list)
    similar: list[tuple[int, str, str]] = field(default_factory=list)  # turn id, the turn before, text
    notes: list[tuple[str, str]] = field(default_factory=list)  # annotator, note
    opinions: list[tuple[str, str]] = field(default_factory=list)  # annotator, intent
    reviewers: list[str] = field(default_factory=list)  # the others who have been through it in this queue
    suggested_spans: Spans | None = None  # None where there is no suggestion; empty where the model finds none


@dataclass(frozen=True)
class WithHistory:
    turns: list[Turn]  # a turn, after those of its history that the run reads
    learned: bool  # whether the run was trained on its label


@dataclass(frozen=True)
class Happening:
    time: datetime | None
    kind: str  # "label", "import", "fix", "settles", "flag", "mend", "spans" or "imported_spans"
    annotator: str | None
    text: str  # the intent, the note, the new text, or each span as "slot: words"
    before: str | None  # the suggested intent, or the old text
    undone: bool
    given_as: str | None = None
    spans: Spans | None = None


def items(serving: Serving, turn_ids: Collection[int]) -> list[Item]:
    if not turn_ids:
        return []
    hidden, scored = _without_intent(serving), ~_without_model(serving) & predictions.c.turn_id.is_not(None)
    confidence = case((~hidden & (judged == predictions.c.intent_id), predictions.c.confidence))
    name = select(dialogues.c.name).where(dialogues.c.id == turns.c.dialogue_id).scalar_subquery()
    query = serving.query(turns.c.id, name, turns.c.split, case((~hidden, judged)), confidence, scored)
    sample = turns.alias("sample")
    near = (turns.c.dialogue_id == sample.c.dialogue_id) & (func.abs(turns.c.position - sample.c.position) <= AROUND)
    around = select(sample.c.id, *_said_columns(serving)).join_from(sample, turns, near)
    with serving.dataset.store.read() as connection:
        names = names_in(connection, serving.dataset.id)
        rows = connection.execute(query.where(turns.c.id.in_(turn_ids))).all()
        found = {id: Item(id, name, split, names.get(intent_id), sure) for id, name, split, intent_id, sure, _ in rows}
        told = connection.execute(around.where(sample.c.id.in_(found)).order_by(turns.c.id)).all()
        shown = shown_spans(connection, serving, {row[1] for row in told})
        turn_with = _said(connection, serving, [row[1:] for row in told], names, shown)
        for id, turn_id, *_ in told:
            found[id].turns.append(turn_with[turn_id])
        if serving.slots and serving.run and serving.run.capabilities.slots:
            offered = [id for id, *_, is_scored in rows if is_scored and not shown[id].withheld]
            predicted = predicted_in(connection, serving.run.id, offered)
            found |= {id: replace(found[id], suggested_spans=predicted.get(id, ())) for id in offered}
        if serving.queue.is_open:
            _add_similar(connection, serving, found)
        else:
            _add_remarks(connection, serving, found, names)
    return list(found.values())


def unscored_dialogues(serving: Serving, turn_ids: Collection[int]) -> list[int]:
    """Gives the ids of the dialogues in which one of these samples has no prediction from the served run."""
    query = serving.query(turns.c.dialogue_id).where(turns.c.id.in_(turn_ids), predictions.c.turn_id.is_(None))
    return list({id for (id,) in serving.dataset.store.rows(query)})


def said(serving: Serving, turn_ids: Collection[int]) -> list[Said]:
    query = select(*_said_columns(serving)).where(turns.c.id.in_(turn_ids), turns.c.dataset_id == serving.dataset.id)
    with serving.dataset.store.read() as connection:
        names = names_in(connection, serving.dataset.id)
        shown = shown_spans(connection, serving, turn_ids)
        return list(_said(connection, serving, connection.execute(query).all(), names, shown).values())


def to_suggest_for(serving: Serving, turn_ids: Collection[int]) -> dict[int, WithHistory]:
    """Gives those of the turns for which the annotator may be shown the run's intent, each with its history."""
    if not serving.run:
        return {}
    earlier = turns.alias("earlier")
    first = turns.c.position - serving.run.capabilities.history
    before = (earlier.c.dialogue_id == turns.c.dialogue_id) & earlier.c.position.between(first, turns.c.position)
    own = (predictions.c.turn_id == turns.c.id) & (predictions.c.run_id == serving.run.id)
    query = select(turns.c.id, learned, *earlier.c["text", "speaker", "meta"]).join_from(turns, earlier, before)
    query = query.outerjoin(predictions, own).where(turns.c.id.in_(turn_ids), ~_without_intent(serving))
    query = query.where(unindexed(turns.c.dataset_id) == serving.dataset.id).order_by(earlier.c.position)
    found: dict[int, WithHistory] = {}
    for id, is_learned, text, speaker, meta in serving.dataset.store.rows(query):
        found.setdefault(id, WithHistory([], bool(is_learned))).turns.append(Turn(text, speaker, meta=meta or {}))
    return found


def recent(serving: Serving) -> list[dict]:
    """Gives the annotator's last actions in this queue that can still be undone, oldest first.

    An action's `group` has the near-identical samples that it labelled, in the form of `Item.similar`.
    """
    query = select(*actions.c["event", "kind", "item", "passes", "label_ids"], actions.c.turn_id.label("turn"))
    query = query.add_columns(actions.c.span_entry.is_not(None).label("gave_spans"))
    query = query.filter_by(dataset_id=serving.dataset.id, queue=serving.queue.key, stands=True)
    query = query.where(is_by(actions.c.annotator, serving.annotator)).order_by(actions.c.id.desc()).limit(_RECENT)
    labelled = select(labels.c.id, turns.c.id, _text_before, turns.c.text).join_from(labels, turns)
    with serving.dataset.store.read() as connection:
        done = [dict(row) for row in connection.execute(query).mappings()][::-1]
        label_ids = [id for action in done for id in action["label_ids"] or ()]
        similar = {id: tuple(other) for id, *other in connection.execute(labelled.where(labels.c.id.in_(label_ids)))}
    for action in done:
        given = (similar[id] for id in action.pop("label_ids") or () if id in similar)
        action["group"] = sorted(other for other in given if other[0] != action["turn"])
    return done


def history(dataset: Dataset, turn_id: int, *, only: str | None = None) -> list[Happening]:
    """Gives all that was done to a turn, oldest first. `only` leaves out other annotators' labels, spans and flags."""
    found = [
        Happening(
            entry.time,
            entry.source if entry.source != "person" else "settles" if entry.basis == "settles" else "label",
            entry.annotator,
            entry.intent,
            entry.suggested,
            not entry.stands,
            entry.given_as,
        )
        for entry in log.log(dataset, turn_id)
        if entry.intent
    ]
    query = select(*actions.c["kind", "text", "before"], _actor.label("annotator"), actions.c.created_at.label("time"))
    query = query.add_columns((~actions.c.stands).label("undone"))
    query = query.filter_by(dataset_id=dataset.id, turn_id=turn_id, refusal=None)
    only = only and name_of(dataset.store, only)
    rows = dataset.store.rows(query.where(actions.c.kind.in_(("flag", "mend"))))
    found += [Happening(**row._asdict()) for row in rows]
    for entry, spans in span_entries(dataset, turn_id):
        kind = "imported_spans" if entry.source == "import" else "spans"
        listed = "; ".join(_in_words(entry.text, span) for span in spans)
        found.append(Happening(entry.created_at, kind, entry.annotator, listed, None, not entry.stands, spans=spans))
    found.sort(key=lambda happening: happening.time.timestamp() if happening.time else 0)
    return [one for one in found if only is None or one.kind == "mend" or one.annotator in (only, None)]


def _in_words(text: str, span: Span) -> str:
    return f"{span.label}: {text[span.start : span.end]}" + (f" → {span.value}" if span.value else "")


def _without_model(serving: Serving) -> ColumnElement[bool]:
    """Is true of a turn for which nothing of the model's may be shown."""
    if serving.queue.is_open:  # a model may simply remember another annotator's label
        return (turns.c.split == "test") | turns.c.intent_id.is_not(None)
    return turns.c.split == "test"


def _without_intent(serving: Serving) -> ColumnElement[bool]:
    """Is true of a turn for which no intent is suggested. In the queue of spans, Enter keeps the intent."""
    return true() if serving.queue.name == SPANS else _without_model(serving)


def _said_columns(serving: Serving) -> list[ColumnElement]:
    of_dialogue = select(dialogues.c.meta).where(dialogues.c.id == turns.c.dialogue_id).correlate(turns)
    columns = [*turns.c["id", "position", "speaker", "text", "split", "meta"], of_dialogue.scalar_subquery()]
    if not serving.queue.is_open:
        return [*columns, turns.c.intent_id, last_entry]
    own = select(stated_intent_id).where(labels.c.turn_id == turns.c.id, is_by(labels.c.annotator, serving.annotator))
    own = own.where(_says).order_by(labels.c.id.desc()).limit(1).correlate(turns)
    blind = turns.c.imported_intent_id.is_(None)
    return [*columns, case((blind, own.scalar_subquery()), else_=turns.c.intent_id), case((~blind, last_entry))]


def _said(
    connection: Connection, serving: Serving, rows: Sequence[Any], names: dict[int, str], shown: dict[int, Shown]
) -> dict[int, Said]:
    """Gives by id the turns in these rows of `_said_columns`, in which a turn may come several times."""
    distinct = {row[0]: row for row in rows}
    with_clip = {id for id, *_, meta, _of_dialogue, _intent_id, _seen in distinct.values() if clip_path(meta)}
    clips = clips_of(connection, with_clip)
    telling = cache(partial(telling_values, connection, serving.dataset.id))
    found = {}
    for id, position, speaker, text, split, meta, of_dialogue, intent_id, seen in distinct.values():
        original = (meta or {}).get(ORIGINAL)
        metadata = shown_metadata(of_dialogue, meta) if speaker == "user" else {}
        if metadata and (serving.queue.is_open or split == "test"):
            metadata = without_hints(metadata, telling())
        found[id] = Said(
            *(id, position, speaker, text, None if original is None else str(original), names.get(intent_id), seen),
            spans=shown[id].spans if id in shown else None,
            spans_seen=shown[id].seen if id in shown else None,
            clip=clips.get(id),
            clip_missing=id in with_clip and id not in clips,
            alternatives=alternatives_to(text, meta) if speaker == "user" else (),
            metadata=metadata,
        )
    return found


def _add_remarks(connection: Connection, serving: Serving, found: dict[int, Item], names: dict[int, str]) -> None:
    """Adds what other people have made of the samples, for a queue that is not blind."""
    done = select(actions.c.turn_id, _actor, actions.c.text).where(actions.c.turn_id.in_(found)).order_by(actions.c.id)
    for id, annotator, note in connection.execute(done.where(open_flag)):
        found[id].notes.append((annotator, note))
    given = select(labels.c.turn_id, annotator_name, stated_intent_id).where(labels.c.turn_id.in_(found), _opinion)
    for id, annotator, intent_id in connection.execute(given.order_by(labels.c.id)):
        found[id].opinions.append((annotator, names[intent_id]))
    if serving.queue.is_review:
        reviews = done.where(actions.c.queue == serving.queue.key, actions.c.kind == "label", actions.c.passes)
        for id, annotator, _ in connection.execute(reviews.where(~is_by(actions.c.annotator, serving.annotator))):
            if annotator not in found[id].reviewers:
                found[id].reviewers.append(annotator)


def _add_similar(connection: Connection, serving: Serving, found: dict[int, Item]) -> None:
    """Adds the unlabelled samples with the same prediction and the same words, punctuation and final particles aside.

    The prediction stands for the history, which can change what the same words mean. Test samples get none.
    """
    query = serving.query(turns.c.id, words, predictions.c.intent_id)
    query = query.where(turns.c.intent_id.is_(None), turns.c.split != "test")
    keys = {id: tuple(key) for id, *key in connection.execute(query.where(turns.c.id.in_(found))) if key[0]}
    starts = select(first_words).where(turns.c.id.in_(keys)).correlate(None)
    query = query.add_columns(_text_before, turns.c.text).where(first_words.in_(starts), serving.available)
    groups: dict[tuple, list[tuple[int, str, str]]] = defaultdict(list)
    for id, text_key, intent_id, earlier, text in sorted(connection.execute(query.limit(_MAX_ALIKE))):
        if len(group := groups[text_key, intent_id]) <= MAX_SIMILAR:
            group.append((id, earlier, text))
    for id, key in keys.items():
        found[id].similar.extend([other for other in groups[key] if other[0] != id][:MAX_SIMILAR])
