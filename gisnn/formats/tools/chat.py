"""Reads chat logs, in which a record holds `messages`, each with a `role` and a `content`."""

import re
from typing import Any

from gisnn.dialogue import Dialogue, Turn
from gisnn.formats import native, values
from gisnn.formats.labels import intent_of
from gisnn.formats.source import Record, Source
from gisnn.formats.tables.columns import Chosen, choose_columns, purpose_of
from gisnn.formats.tables.flat import keys_of
from gisnn.formats.values import Refusal

MESSAGE_LISTS = ("messages", "conversations", "dialogue", "dialog", "utterances")
# As an intent column: the closing message of the assistant, as in data for fine-tuning a classifier.
_LAST_ANSWER = "assistant"
_SPEAKER_KEYS = ("speaker", "role", "author", "from")
_TEXT_KEYS = ("text", "content", "value", "utterance")
# These are the roles, the types of a message or of a part, and the keys of a message, that belong to tools.
_TOOL_ROLES = {"tool", "function", "function_call", "function_response", "tool_call", "tool_response", "observation"}
_TOOL_ROLES |= {"tool_result", "ipython"}
_TOOL_TYPE = re.compile(r"(\w+_)?(tool_use|tool_result|call|call_output)")
_TOOL_KEYS = ("tool_calls", "function_call")
_REASONING = ("thinking", "redacted_thinking", "reasoning")


def message_list(record: dict[str, Any]) -> str | None:
    """Gives the key under which a record lists its messages."""
    return next((key for key in MESSAGE_LISTS if isinstance(record.get(key), list)), None)


def turn_record(message: Any) -> Any:
    """Gives a message under the keys of a native turn."""
    if not isinstance(message, dict):
        return message
    renamed = {}
    for name, keys in (("speaker", _SPEAKER_KEYS), ("text", _TEXT_KEYS)):
        renamed[next((key for key in keys if key in message), name)] = name
    return {renamed.get(key, key): value for key, value in message.items()}


def read(source: Source, records: list[Record]) -> None:
    keys = [key for key in keys_of(source, records) if purpose_of(key) != "text" and key not in MESSAGE_LISTS]
    chosen = choose_columns(source, [*keys, _LAST_ANSWER], {})
    for place, value in records:
        with source.record(place):
            source.add(_dialogue(source, dict(values.as_object(value, "a record")), chosen))


def _dialogue(source: Source, record: dict[str, Any], chosen: Chosen) -> Dialogue:
    key = message_list(record)
    if key is None:
        raise Refusal("the list 'messages' is missing. The keys are {keys}.", keys=values.listed(record))
    messages = record.pop(key)
    if any(isinstance(value, list) and "paragraphlabels" in str(value[:1]) for value in record.values()):
        raise Refusal("this is a dialogue in Label Studio's JSON-MIN. Export the project as JSON.")
    turns = turns_of(source, messages, record)
    intent = None
    if chosen["intent"] == _LAST_ANSWER:
        if not turns or turns[-1].speaker != "system":
            raise Refusal("the last message is not the assistant's, so it gives no intent.")
        intent = values.as_intent(turns.pop().text)
    elif chosen["intent"]:
        intent = intent_of(source, record.pop(chosen["intent"], None))
    elif not any(turn.intent for turn in turns):
        source.note("If the assistant's last message is the intent, give {--intent-column} assistant.")
    if intent:
        turns[last_user_turn(turns)].intent = intent
    for purpose, own_key in (("dialogue", "id"), ("split", "split")):
        if (column := chosen[purpose]) and column in record:
            record[own_key] = record.pop(column)
    return native.dialogue_of(record, turns)


def turns_of(source: Source, messages: list[Any], record: dict[str, Any]) -> list[Turn]:
    """Gives what the user and the assistant said. Instructions to the model go into `record`."""
    spoken = []
    for message in messages:
        if not isinstance(message, dict):
            spoken.append(message)
            continue
        role = str(message.get("role", message.get("from"))).strip().casefold()
        if role in _TOOL_ROLES or _is_tool(message):
            source.note_count("Tool calls and their results left out")
        elif message.get("type") in _REASONING:
            source.note_count("Messages with parts that are not text, which are left out")
        elif (turn := _words_of(source, message)) is None:
            continue
        # Before the user speaks, `system` is an instruction. Later it can only be the other party.
        elif role == "developer" or (role == "system" and not spoken):
            prompts = (record.get("system_prompt"), turn.get("text"))
            record["system_prompt"] = "\n".join(str(prompt) for prompt in prompts if prompt)
        else:
            spoken.append(turn)
    return native.parse_turns(spoken, source)


def _is_tool(part: Any) -> bool:
    return isinstance(part, dict) and "text" not in part and bool(_TOOL_TYPE.fullmatch(str(part.get("type"))))


def _words_of(source: Source, message: dict[str, Any]) -> dict[str, Any] | None:
    """Gives a message as a turn without its tool calls and results, or None if it had nothing else."""
    turn = turn_record(message)
    calls = [call for key in _TOOL_KEYS if (call := turn.pop(key, None))]
    tools = sum(len(call) if isinstance(call, list) else 1 for call in calls)
    if isinstance(parts := turn.get("text"), list):
        parts = [{"text": part} if isinstance(part, str) else part for part in parts]
        texts = [values.turn_text(part, "text") for part in parts if isinstance(part, dict) and "text" in part]
        tool_parts = sum(map(_is_tool, parts))
        if len(texts) + tool_parts < len(parts):
            source.note_count("Messages with parts that are not text, which are left out")
        turn["text"], tools = "\n".join(filter(None, texts)), tools + tool_parts
    for _ in range(tools):
        source.note_count("Tool calls and their results left out")
    return None if tools and values.is_blank(turn.get("text")) else turn


def last_user_turn(turns: list[Turn]) -> int:
    """Gives the position of the turn that a label on the whole dialogue belongs to."""
    for index in reversed(range(len(turns))):
        if turns[index].speaker == "user":
            return index
    raise Refusal("the dialogue has a label but no turn by the user. Check {--user-speakers}.")
