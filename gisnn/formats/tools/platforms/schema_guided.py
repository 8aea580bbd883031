"""Reads the Schema-Guided Dialogue dataset and MultiWOZ 2.2, in which a turn has a frame for each service."""

from typing import Any

from gisnn.dialogue import Turn
from gisnn.formats import native, values
from gisnn.formats.source import Record, Source
from gisnn.formats.tools.shapes import object_at, objects_at
from gisnn.formats.tools.spans import Entity, innermost
from gisnn.formats.values import as_list, as_object

_NO_INTENT = "NONE"  # a class of its own in both datasets, as for a goodbye
Frame = dict[str, Any]


def is_dialogue(record: dict[str, Any]) -> bool:
    turns = record.get("turns")
    first = turns[0] if isinstance(turns, list) and turns else None
    return isinstance(first, dict) and "utterance" in first and "frames" in first and "text" not in first


def read(source: Source, records: list[Record]) -> None:
    source.implies_none = True
    for place, value in records:
        with source.record(place):
            record = dict(as_object(value, "a dialogue"))
            record["id"] = record.pop("dialogue_id", record.get("id"))
            states: dict[str, Frame] = {}
            turns = [
                _turn(source, as_object(one, "a turn"), states) for one in as_list(record.get("turns"), "the turns")
            ]
            source.add(native.dialogue_of(record, turns))


def _turn(source: Source, record: dict[str, Any], states: dict[str, Frame]) -> Turn:
    """Reads a turn, and updates `states`, which holds the latest state of each service."""
    speaker = values.as_speaker(record.get("speaker"), source.options.user_speakers)
    turn = Turn(values.turn_text(record, "utterance"), speaker)
    frames = objects_at(record, "frames")
    tracked = [frame for frame in frames if _intent(frame)]
    if active := [frame for frame in tracked if _intent(frame) != _NO_INTENT]:
        chosen = max(active, key=lambda frame: _signs_of_focus(frame, states.get(str(frame.get("service")), {})))
        turn.intent, turn.meta = _intent(chosen), {"service": chosen.get("service")}
        if others := sorted({_intent(frame) or "" for frame in active} - {turn.intent}):
            source.note_count(
                "Turns with several active intents, labelled with the one that the turn starts or changes"
            )
            turn.meta["other_intents"] = others
    elif tracked:
        turn.intent = _NO_INTENT
    states |= {str(frame.get("service")): frame["state"] for frame in tracked}
    # A slot whose value is copied from another slot has no offsets.
    slots = (slot for frame in frames for slot in objects_at(frame, "slots") if "start" in slot)
    entities = (Entity(slot["start"], slot.get("exclusive_end"), slot.get("slot")) for slot in slots)
    turn.spans = innermost(source, turn.text, entities)  # two services may name the same words
    return turn


def _intent(frame: Frame) -> str | None:
    return values.as_intent(object_at(frame, "state").get("active_intent"))


def _signs_of_focus(frame: Frame, before: Frame) -> tuple[bool, ...]:
    """Gives the signs that a turn is about this frame, strongest first."""
    state = frame["state"]
    return (
        any(action.get("act") == "INFORM_INTENT" for action in objects_at(frame, "actions")),
        state["active_intent"] != before.get("active_intent"),
        bool(frame.get("slots") or state.get("requested_slots")),
        (state.get("slot_values") or None) != (before.get("slot_values") or None),
    )
