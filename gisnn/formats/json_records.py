"""Records in and out of JSON: an array, a record a line, or records spread over lines."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from gisnn.formats import limits
from gisnn.formats.source import Source
from gisnn.formats.values import Refusal
from gisnn.messages import Message

# A place and its value. An unreadable record keeps its position, with a Refusal as its value.
Record = tuple[str, Any]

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
            place = Message("line {lineno}", lineno=error.lineno) if isinstance(error, json.JSONDecodeError) else None
            raise source.error(_cause(error), place) from None
        records = [(place, _parse_line(line)) for place, line in source.lines()]
    if len(records) == 1 and isinstance(whole := records[0][1], dict) and "turns" not in whole:
        for key in _WRAPPERS:
            if isinstance(whole.get(key), list) and "text" not in whole:
                return numbered(whole[key])
    return records


def numbered(values: list[Any]) -> list[Record]:
    return [(Message("record {number}", number=number), value) for number, value in enumerate(values, 1)]


def _stream(text: str) -> Iterator[Record]:
    """Each top-level value, or each item of a top-level array, with the line on which it starts."""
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
            raise json.JSONDecodeError(
                Message("More records than the limit of {lines:,}", lines=limits.LINES), text, position
            )
        value, position = _DECODER.raw_decode(text, position)
        yield (
            (
                Message("line {line} (record {count})", line=line, count=count)
                if in_array
                else Message("line {line}", line=line)
            ),
            value,
        )
    if in_array:
        raise json.JSONDecodeError(Message("The file ends before its closing ]"), text, len(text))


def _parse_line(line: str) -> Any:
    try:
        return parse_json(line.strip().removesuffix(","))
    except Refusal as refusal:
        return Refusal(str(refusal))  # without the traceback, which would keep every line alive


def _cause(error: Exception) -> str:
    if isinstance(error, json.JSONDecodeError):
        return Message(
            "not valid JSON ({removesuffix} at column {colno}). Correct it.",
            removesuffix=error.msg.removesuffix(" at"),
            colno=error.colno,
        )
    if isinstance(error, RecursionError):
        return Message("the JSON is nested deeper than the limit of {nesting} levels.", nesting=limits.NESTING)
    return Message("a number in the JSON is too long. Put it in quotes.")


def to_json(value: Any) -> str:
    """Readable JSON, in which a number that JSON lacks is null."""
    text = json.dumps(value, ensure_ascii=False, default=str)
    return json.dumps(_DECODER.decode(text), ensure_ascii=False) if _NOT_FINITE.search(text) else text


def to_json_lines(records: Iterable[Any]) -> bytes:
    data = b"".join(f"{to_json(record)}\n".encode() for record in records)
    for separator in "\x85\u2028\u2029":  # legal inside a string, but many tools split lines there
        data = data.replace(separator.encode(), f"\\u{ord(separator):04x}".encode())
    return data
