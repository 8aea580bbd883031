"""Reads and writes JSON records: an array, a record a line, or records spread over lines."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from gisnn.formats import limits
from gisnn.formats.source import Record, Source
from gisnn.formats.values import Refusal
from gisnn.messages import Message

# NaN is how pandas writes a gap.
_DECODER = json.JSONDecoder(parse_constant=lambda _: None)
_BETWEEN = re.compile(r"[\s,\ufeff]*")
_ONE_DOCUMENT = re.compile(r"\s*(\[|\{\s*\n)")
_NOT_FINITE = re.compile("NaN|Infinity")
_WRAPPERS = ("data", "records", "items", "rows", "examples", "dialogues", "tasks", "results")


def parse_json(text: str) -> Any:
    try:
        return _DECODER.decode(text)
    except (ValueError, RecursionError) as error:
        raise Refusal(_cause(error)) from None


def load_records(source: Source) -> list[Record]:
    try:
        records = list(_stream(source.text))
    except (ValueError, RecursionError) as error:
        if _ONE_DOCUMENT.match(source.text):
            place = error.lineno if isinstance(error, json.JSONDecodeError) else None
            raise source.error(_cause(error), at=place) from None
        records = [(place, _parse_line(line)) for place, line in source.lines()]
    if len(records) == 1 and isinstance(whole := records[0][1], dict) and "turns" not in whole:
        for key in _WRAPPERS:
            if isinstance(whole.get(key), list) and "text" not in whole:
                return numbered(whole[key])
    return records


def numbered(values: list[Any]) -> list[Record]:
    return [((None, number), value) for number, value in enumerate(values, 1)]


def _stream(text: str) -> Iterator[Record]:
    """Gives each top-level value, or each item of a top-level array, with the line on which it starts."""
    position = counted = count = 0
    line, in_array = 1, False
    while (gap := _BETWEEN.match(text, position)) and (position := gap.end()) < len(text):
        if text[position] == ("]" if in_array else "["):
            in_array = not in_array
            position += 1
            continue
        line += text.count("\n", counted, position)
        counted, count = position, count + 1
        if count > limits.LINES:
            cause = Message("More records than the limit of {limit:,}", limit=limits.LINES)
            raise json.JSONDecodeError(cause, text, position)
        value, position = _DECODER.raw_decode(text, position)
        yield (line, count) if in_array else line, value
    if in_array:
        raise json.JSONDecodeError(Message("The file ends before its closing ]"), text, len(text))


def _parse_line(line: str) -> Any:
    try:
        return parse_json(line.strip().removesuffix(","))
    except Refusal as refusal:
        return Refusal(refusal.message)  # without the traceback, which would keep every line alive


def _cause(error: Exception) -> str:
    if isinstance(error, json.JSONDecodeError):
        cause = error.msg if isinstance(error.msg, Message) else error.msg.removesuffix(" at")
        return Message("not valid JSON ({cause} at column {column}). Correct it.", cause=cause, column=error.colno)
    if isinstance(error, RecursionError):
        return Message("the JSON is nested deeper than the limit of {limit} levels.", limit=limits.NESTING)
    return Message("a number in the JSON is too long. Put it in quotes.")


def to_json(value: Any) -> str:
    """Writes readable JSON, in which a number that JSON lacks is null."""
    text = json.dumps(value, ensure_ascii=False, default=str)
    return json.dumps(_DECODER.decode(text), ensure_ascii=False) if _NOT_FINITE.search(text) else text


def to_json_lines(records: Iterable[Any]) -> bytes:
    data = b"".join(f"{to_json(record)}\n".encode() for record in records)
    for separator in "\x85\u2028\u2029":  # legal inside a string, but many tools split lines there
        data = data.replace(separator.encode(), f"\\u{ord(separator):04x}".encode())
    return data
