"""Checks the values inside a record. `what` is a template that names the value in a refusal."""

import json
import math
import re
import reprlib
import unicodedata
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any

from gisnn.dialogue import Dialogue, Label, Speaker, Split
from gisnn.errors import InputError
from gisnn.formats import limits
from gisnn.formats.reading import worded
from gisnn.messages import Message


class Refusal(InputError):
    """A Refusal says that one record is bad. It gives the cause, and whoever catches it adds the place."""

    def __init__(self, template: str, /, **values: Any) -> None:
        super().__init__(worded(template, **values))


def _spellings(**words: str) -> dict[str, Any]:
    return {word: meaning for meaning, listed in words.items() for word in [meaning, *listed.split()]}


_SPEAKERS: dict[str, Speaker] = _spellings(
    user="usr human customer client caller visitor 用户 客户 顾客 访客 买家 来电人 buyer",
    system="sys assistant agent bot robot ai gpt operator seller waiter chatbot "
    "系统 客服 机器人 助手 坐席 座席 卖家 商家 人工客服 智能客服",
)
_SPLITS: dict[str, Split] = _spellings(
    train="training 训练 训练集",
    val="valid validation dev 验证 验证集 开发集",
    test="testing 测试 测试集",
)
_TRUTHS: dict[str, str] = _spellings(true="1 yes y t 是 真", false="0 no n f 否 假")
UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_DAMAGED_ID = re.compile(r"\d([.,]\d+)?[eE]\+\d+|#N/A|#[A-Z/0]+[!?]|NaN|nan")
_NULLS = frozenset({"NULL", "null", "Null", "(null)", "\\N", "None", "none", "undefined", "NA", "N/A", "n/a", "<NA>"})
_SHORT = reprlib.Repr()
_SHORT.maxstring, _SHORT.maxlevel = 60, 2


def shown(value: Any) -> str:
    """Gives a value as a message quotes it: short, and printable whatever it holds."""
    return _SHORT.repr(value)


def listed(values: Iterable[Any], most: int = 20) -> str:
    every = list(values)
    return ", ".join(map(shown, every[:most])) + (", ..." if len(every) > most else "")


def split_commas(option: str) -> list[str]:
    return [part.strip() for part in re.split("[,，]", option) if part.strip()]


def is_blank(value: Any) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def is_null(value: Any) -> bool:
    """Says whether a cell holds a database's or a program's spelling of "no value"."""
    return isinstance(value, str) and value.strip() in _NULLS


def as_object(value: Any, what: str) -> dict[str, Any]:
    if isinstance(value, Refusal):
        raise value
    if not isinstance(value, dict):
        raise Refusal("{what} must be an object, not {value}.", what=worded(what), value=shown(value))
    return value


def as_list(value: Any, what: str) -> list[Any]:
    if value is not None and not isinstance(value, list):
        raise Refusal("{what} must be a list, not {value}.", what=worded(what), value=shown(value))
    return value or []


def as_text(value: Any) -> str:
    """Gives an utterance, exactly as given. A whole number counts, since people say them."""
    if type(value) is int:
        return str(value)
    if is_blank(value):
        raise Refusal("the text is missing or empty.")
    if not isinstance(value, str):
        raise Refusal("the text must be a string, not {value}.", value=shown(value))
    return value


def turn_text(record: dict[str, Any], key: str) -> str:
    """Gives a record's utterance. One that is there but blank or null gives "", which `Source.add` passes over."""
    return "" if key in record and is_blank(record[key]) else as_text(record.get(key))


def as_name(value: Any, what: str) -> str | None:
    """Gives an id, intent or annotator without the spaces round it, or None where it is blank."""
    if isinstance(value, str):
        name = value.strip()
    elif value is None:
        return None
    elif isinstance(value, float) and value.is_integer():  # pandas writes 3.0 in a column with gaps
        name = str(int(value))
    elif isinstance(value, int | float):
        name = json.dumps(value)
    else:
        raise Refusal("the {what} must be a string, not {value}.", what=worded(what), value=shown(value))
    if len(name) > limits.NAME_CHARACTERS:
        named = Message("the {what} {name}", what=worded(what), name=shown(name))
        raise Refusal("{named} is over the limit of {limit} characters.", named=named, limit=limits.NAME_CHARACTERS)
    return name or None


def as_joining_id(value: Any) -> str | None:
    """Gives an id that joins rows into a dialogue, where a damaged one would join strangers."""
    name = as_name(value, "dialogue id")
    if name and _DAMAGED_ID.fullmatch(name):
        raise Refusal("the id {name} was rounded or lost by a spreadsheet. Save that column as text.", name=shown(name))
    return unicodedata.normalize("NFKC", name) if name and name.isdecimal() else name


def folded(name: str) -> str:
    """Gives a keyword without its case, its width or a full stop after it."""
    return unicodedata.normalize("NFKC", name).casefold().rstrip(".。")


def as_intent(value: Any) -> str | None:
    """Gives the one intent exactly as it is named, bare or as the only item of a list. See also `labels.intent_of`."""
    if isinstance(value, Refusal):
        raise value
    if isinstance(value, dict) and "choices" in value:
        value = value["choices"]
    if isinstance(value, list):
        if (count := len(value)) > 1:
            names = listed(value)
            raise Refusal("a turn takes one intent, but this has {count}: {names}. Keep one.", count=count, names=names)
        value = value[0] if value else None
    return as_name(value, "intent")


def as_speaker(value: Any, user_speakers: str | None) -> Speaker:
    name = as_name(value, "speaker")
    if name is None:
        return "user"
    if user_speakers:
        return "user" if name.casefold() in split_commas(user_speakers.casefold()) else "system"
    if speaker := _meaning(name, _SPEAKERS):
        return speaker
    raise Refusal(
        "the speaker {name} is neither user nor system. Say who the user is with {--user-speakers}.", name=shown(name)
    )


def is_speaker(name: str) -> bool:
    """Says whether a word is a usual one for the user or for the system."""
    return bool(_meaning(name, _SPEAKERS))


def as_split(value: Any) -> Split | None:
    name = as_name(value, "split")
    if name and not _meaning(name, _SPLITS):
        raise Refusal("the split {name} must be train, val or test.", name=shown(name))
    return _meaning(name, _SPLITS) if name else None


def as_target(value: Any) -> bool:
    if isinstance(value, bool):
        return value
    name = as_name(value, "target")
    if not (truth := _meaning(name, _TRUTHS) if name else "true"):
        raise Refusal("the target {name} must be true or false.", name=shown(name))
    return truth == "true"


def _meaning(name: str, spellings: dict[str, Any]) -> Any:
    return spellings.get(name) or spellings.get(folded(name))


def as_utc(value: Any) -> datetime | None:
    """Reads the time of a label, from ISO 8601. One without a zone is taken to be in UTC."""
    if is_blank(value):
        return None
    try:
        time = datetime.fromisoformat(value.strip())
        return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
    except (AttributeError, ValueError, OverflowError):
        raise Refusal("the label's time {value} must be written as 2024-01-31T09:30:00Z.", value=shown(value)) from None


def as_labels(value: Any) -> tuple[Label, ...]:
    """Reads labels from the list that `label_records` makes."""
    labels = []
    for item in as_list(value, "the labels"):
        record = as_object(item, "a label")
        intent, annotator = as_intent(record.get("intent")), as_name(record.get("annotator"), "annotator")
        if intent is None or annotator is None:
            raise Refusal("a label needs an intent and an annotator, but this is {record}.", record=shown(record))
        labels.append(Label(intent, annotator, as_utc(record.get("time"))))
    return tuple(labels)


def label_records(labels: Iterable[Label]) -> list[dict[str, str]]:
    return [
        {"intent": label.intent, "annotator": label.annotator}
        | ({"time": label.time.isoformat()} if label.time else {})
        for label in labels
    ]


def check_storable(value: Any, depth: int = 0) -> None:
    """Refuses what a database or a UTF-8 JSON file could not hold."""
    if isinstance(value, str):
        if found := UNSTORABLE.search(value):
            what = Message("a NUL character") if found[0] == "\0" else Message("half of a character (a lone surrogate)")
            raise Refusal("{text} holds {what}, {code}. Remove it.", text=shown(value), what=what, code=shown(found[0]))
    elif isinstance(value, dict | list):
        if depth >= limits.NESTING:
            raise Refusal("the metadata is nested deeper than the limit of {limit} levels.", limit=limits.NESTING)
        for item in (*value, *value.values()) if isinstance(value, dict) else value:
            check_storable(item, depth + 1)
    elif isinstance(value, float) and not math.isfinite(value):
        raise Refusal("a number is too large to store.")


def check_text(text: str) -> None:
    if len(text) > (limit := limits.TURN_CHARACTERS):
        raise Refusal("a turn has {count:,} characters; the limit is {limit:,}.", count=len(text), limit=limit)
    check_storable(text)


def check_dialogue(dialogue: Dialogue) -> None:
    """Refuses a dialogue that cannot be stored. Every dialogue passes here, whatever its format."""
    count, limit = len(dialogue.turns), limits.DIALOGUE_TURNS
    if not count:
        raise Refusal("the dialogue has no turns.")
    if count > limit:
        raise Refusal("the dialogue has {count:,} turns; the limit is {limit:,}.", count=count, limit=limit)
    check_storable(dialogue.id)
    if dialogue.meta:
        check_storable(dialogue.meta)
    for turn in dialogue.turns:
        check_text(turn.text)
        if turn.intent:
            check_storable(turn.intent)
        if turn.meta:
            check_storable(turn.meta)
        for label in turn.labels:
            check_storable([label.intent, label.annotator])
