"""The native format: JSON Lines with a dialogue a line. It holds everything."""

from typing import Any

from gisnn.dialogue import Dialogue, Turn
from gisnn.formats import values
from gisnn.formats.json_records import Record, to_json_lines
from gisnn.formats.source import Source
from gisnn.formats.values import Refusal
from gisnn.formats.writing import Written
from gisnn.messages import Message

# Metadata whose key the format itself uses is written under this one.
_SHELTER = "_meta"
_DIALOGUE_KEYS = frozenset({"id", "split", "turns", _SHELTER})
_TURN_KEYS = frozenset({"text", "speaker", "intent", "target", "labels", _SHELTER})
_MISTAKEN_KEYS = {"label": "intent", "Intent": "intent", "role": "speaker", "Speaker": "speaker"}


def read(source: Source, records: list[Record]) -> None:
    for place, value in records:
        with source.record(place):
            record = values.as_object(value, Message("a dialogue"))
            if "turns" not in record:
                raise Refusal("the key 'turns' is missing. The keys are {record}.", record=values.listed(record))
            source.add(dialogue_of(record, parse_turns(record["turns"], source)))


def dialogue_of(record: dict[str, Any], turns: list[Turn]) -> Dialogue:
    name, split = values.as_name(record.get("id"), "id"), values.as_split(record.get("split"))
    return Dialogue(turns, name, split, _meta_of(record, _DIALOGUE_KEYS))


def parse_turns(items: Any, source: Source | None = None) -> list[Turn]:
    turns = []
    for index, item in enumerate(values.as_list(items, Message("the turns"))):
        try:
            turns.append(_turn_of(source, {"text": item} if isinstance(item, str) else item))
        except Refusal as refusal:
            raise Refusal("in turn {index}, {refusal}", index=index, refusal=refusal) from None
    return turns


def _turn_of(source: Source | None, value: Any) -> Turn:
    record = values.as_object(value, Message("a turn"))
    turn = Turn(
        values.as_text(record.get("text")),
        values.as_speaker(record.get("speaker"), source.options.user_speakers if source else None),
        values.as_intent(record.get("intent")),
        values.as_target(record.get("target")),
        _meta_of(record, _TURN_KEYS),
        values.as_labels(record["labels"]) if "labels" in record else (),
    )
    for key in turn.meta:
        if source and key in _MISTAKEN_KEYS and _MISTAKEN_KEYS[key] not in record:
            meant = _MISTAKEN_KEYS[key]
            source.note(
                Message(
                    "The key {key!r} is kept as metadata. If it is the {meant}, rename it {meant!r}.",
                    key=key,
                    meant=meant,
                )
            )
    return turn


def _meta_of(record: dict[str, Any], own_keys: frozenset[str]) -> dict[str, Any]:
    meta = {key: value for key, value in record.items() if key not in own_keys}
    return meta | values.as_object(record[_SHELTER], repr(_SHELTER)) if _SHELTER in record else meta


def write(dialogues: list[Dialogue]) -> Written:
    return Written(to_json_lines(map(_dialogue_record, dialogues)))


def _dialogue_record(dialogue: Dialogue) -> dict[str, Any]:
    own = {"id": dialogue.id, "split": dialogue.split, "turns": [turn_record(t) for t in dialogue.turns]}
    return _with_meta(own, dialogue.meta, _DIALOGUE_KEYS)


def turn_record(turn: Turn) -> dict[str, Any]:
    own = {
        "speaker": None if turn.speaker == "user" else turn.speaker,
        "text": turn.text,
        "intent": turn.intent,
        "target": None if turn.target else False,
        "labels": values.label_records(turn.labels) or None,
    }
    return _with_meta(own, turn.meta, _TURN_KEYS)


def _with_meta(own: dict[str, Any], meta: dict[str, Any], own_keys: frozenset[str]) -> dict[str, Any]:
    record = {key: value for key, value in own.items() if value is not None}
    for key, value in meta.items():
        (record.setdefault(_SHELTER, {}) if key in own_keys else record)[key] = value
    return record
