"""Reads and writes the native format: JSON Lines with a dialogue a line. It holds everything."""

from typing import Any

from gisnn.dialogue import Dialogue, Turn
from gisnn.formats import values
from gisnn.formats.audio import keys as audio
from gisnn.formats.json_records import to_json_lines
from gisnn.formats.labels import intent_of
from gisnn.formats.source import Record, Source
from gisnn.formats.spans import OTHER_SHAPE, SPANS, is_native, native_spans, span_records
from gisnn.formats.tables.columns import purpose_of
from gisnn.formats.values import Refusal
from gisnn.formats.writing import Written
from gisnn.messages import Message

# Metadata whose key the format itself uses is written under this one.
_NESTED_META = "_meta"
_DIALOGUE_KEYS = frozenset({"id", "split", "turns", _NESTED_META})
_LABEL_KEYS = ("intent", "label")  # on a dialogue
_TURN_KEYS = frozenset({"text", "speaker", "intent", "target", "labels", _NESTED_META})
_KEYS_WITH_SPANS = _TURN_KEYS | {SPANS}


def read(source: Source, records: list[Record]) -> None:
    for place, value in records:
        with source.record(place):
            record = values.as_object(value, "a dialogue")
            if "turns" not in record:
                raise Refusal("the key 'turns' is missing. The keys are {keys}.", keys=values.listed(record))
            dialogue = dialogue_of(record, parse_turns(record["turns"], source))
            for key in _LABEL_KEYS:
                if record.get(key) is not None:
                    _label_last_turn(source, dialogue, key)
            source.add(dialogue)


def _label_last_turn(source: Source, dialogue: Dialogue, key: str) -> None:
    """Moves a label on the whole dialogue to its last user turn, unless that has one of its own."""
    last = next((turn for turn in reversed(dialogue.turns) if turn.speaker == "user"), None)
    if last and last.intent is None:
        last.intent = _intent(source, dialogue.meta.pop(key))
        source.note_count("Dialogues whose {key!r} labels their last user turn", key=key)
    else:
        source.note_count("Dialogues whose {key!r} is kept as metadata, since no last user turn lacks a label", key=key)


def dialogue_of(record: dict[str, Any], turns: list[Turn]) -> Dialogue:
    name, split = values.as_name(record.get("id"), "id"), values.as_split(record.get("split"))
    return Dialogue(turns, name, split, _meta_of(record, _DIALOGUE_KEYS))


def parse_turns(items: Any, source: Source | None = None) -> list[Turn]:
    turns = []
    for index, item in enumerate(values.as_list(items, "the turns")):
        try:
            turns.append(_turn_of(source, {"text": item} if isinstance(item, str) else item))
        except Refusal as refusal:
            raise Refusal("in turn {index}, {refusal}", index=index, refusal=refusal.message) from None
    return turns


def _turn_of(source: Source | None, value: Any) -> Turn:
    record = values.as_object(value, "a turn")
    turn = Turn(
        values.turn_text(record, "text") if source else values.as_text(record.get("text")),
        values.as_speaker(record.get("speaker"), source.options.user_speakers if source else None),
        _intent(source, record.get("intent")),
        values.as_target(record.get("target")),
        _meta_of(record, _TURN_KEYS),
        values.as_labels(record["labels"]) if "labels" in record else (),
    )
    if source and SPANS in record:
        turn.spans = native_spans(record[SPANS], turn.text)
        if turn.spans is not None:
            turn.meta = _meta_of(record, _KEYS_WITH_SPANS)
        elif record[SPANS] is not None:
            source.note_count(OTHER_SHAPE)
    for key in turn.meta:
        if source and key in audio.KEYS and audio.has_other_shape(key, turn.meta[key]):
            source.note_count(audio.OTHER_SHAPE[key])
        if source and (meant := purpose_of(key)) in ("intent", "speaker") and meant not in record:
            names = {"key": key, "noun": Message(str(meant)), "meant": meant}
            source.note("The key {key!r} is kept as metadata. If it is the {noun}, rename it {meant!r}.", **names)
    return turn


def _intent(source: Source | None, value: Any) -> str | None:
    """Reads a label. Our own format names an intent exactly, so there a string is never a marker."""
    if source is None or value is None:
        return values.as_intent(value)
    return intent_of(source, [value] if isinstance(value, str) and source.reading.format == "native" else value)


def _meta_of(record: dict[str, Any], own_keys: frozenset[str]) -> dict[str, Any]:
    meta = {key: value for key, value in record.items() if key not in own_keys}
    return meta | values.as_object(record[_NESTED_META], repr(_NESTED_META)) if _NESTED_META in record else meta


def write(dialogues: list[Dialogue]) -> Written:
    def record(dialogue: Dialogue) -> dict[str, Any]:
        own = {"id": dialogue.id, "split": dialogue.split, "turns": [turn_record(turn) for turn in dialogue.turns]}
        return _with_meta(own, dialogue.meta, _DIALOGUE_KEYS.union(_LABEL_KEYS))

    return Written(to_json_lines(map(record, dialogues)))


def turn_record(turn: Turn) -> dict[str, Any]:
    own = {
        "speaker": None if turn.speaker == "user" else turn.speaker,
        "text": turn.text,
        "intent": turn.intent,
        "target": None if turn.target else False,
        "labels": values.label_records(turn.labels) or None,
        SPANS: span_records(turn.spans),
    }
    is_taken = SPANS in turn.meta and (turn.spans is not None or is_native(turn.meta[SPANS], turn.text))
    return _with_meta(own, turn.meta, _KEYS_WITH_SPANS if is_taken else _TURN_KEYS)


def _with_meta(own: dict[str, Any], meta: dict[str, Any], own_keys: frozenset[str]) -> dict[str, Any]:
    record = {key: value for key, value in own.items() if value is not None}
    for key, value in meta.items():
        (record.setdefault(_NESTED_META, {}) if key in own_keys else record)[key] = value
    return record
