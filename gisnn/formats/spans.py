"""Reads and writes a turn's spans in the native shape, and checks those of every format."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any

from gisnn.dialogue import Turn
from gisnn.errors import InputError
from gisnn.formats import values
from gisnn.formats.json_records import parse_json
from gisnn.formats.labels import parsed
from gisnn.formats.values import Refusal, shown
from gisnn.messages import Message
from gisnn.spans import Span, Spans, checked_spans

SPANS = "spans"
OTHER_SHAPE = Message("Turns whose 'spans' are kept as metadata, since they have another shape")
_KEYS = frozenset({"start", "end", "label", "value", "text"})


class SignedSpans(tuple[Span, ...]):
    """SignedSpans are a turn's spans from a file that says who gave them, and perhaps when."""

    annotator: str
    time: datetime | None


def signed(spans: Spans, annotator: str | None, time: datetime | None) -> Spans:
    if not annotator:
        return spans
    values.check_storable(annotator)
    result = SignedSpans(spans)
    result.annotator, result.time = annotator, time
    return result


def span_of(start: int, end: int, label: Any, value: Any = None) -> Span:
    """Makes a span, and refuses a slot's name or a value that could not be stored."""
    name, meant = values.as_name(label, "slot"), values.as_name(value, "value")
    if not name or not (name.isprintable() or "".join(name.split()).isprintable()):
        raise Refusal("a span needs a slot's name in printable characters, not {name}.", name=shown(label))
    if meant:
        values.check_storable(meant)
    return Span(start, end, name, meant)


def fitted(text: str, spans: Iterable[Span]) -> Spans:
    """Puts the spans in order, and refuses any that lie outside the text or overlap."""
    listed = list(spans)
    try:
        return checked_spans(text, listed) if listed else ()
    except InputError as error:
        raise Refusal("the spans do not fit. {cause}", cause=error.message) from None


def is_native(value: Any, text: str) -> bool:
    """Says whether a value is a list of spans and holds nothing more. A span may repeat the text that it covers."""
    return isinstance(value, list) and all(
        isinstance(item, dict)
        and item.keys() <= _KEYS
        and _is_whole(item.get("start"))
        and _is_whole(item.get("end"))
        and isinstance(item.get("label"), str)
        and isinstance(item.get("value"), str | None)
        and item.get("text") in (None, text[int(item["start"]) : int(item["end"])])
        for item in value
    )


def _is_whole(number: Any) -> bool:
    return type(number) is int or (isinstance(number, float) and number.is_integer())  # pandas writes 3.0


def native_spans(value: Any, text: str) -> Spans | None:
    """Reads spans from the list that `span_records` makes. Any other value gives None, and stays metadata."""
    if not is_native(value, text):
        return None
    return fitted(text, (span_of(int(one["start"]), int(one["end"]), one["label"], one.get("value")) for one in value))


def cell_spans(cell: Any, text: str) -> Spans | None:
    """Reads spans from a cell, which may spell their list in JSON or as pandas prints it."""
    if isinstance(cell, str) and cell.lstrip().startswith("["):
        try:
            cell = parse_json(cell)
        except Refusal:
            cell = parsed(cell.strip())
    return native_spans(cell, text)


def in_words(turn: Turn) -> str:
    """Gives a turn's spans for a preview, as in "singer: 杨宗伟 → 杨宗纬"."""
    named = ((span.label, turn.text[span.start : span.end], span.value) for span in turn.spans or ())
    return "; ".join(f"{label}: {words}" + (f" → {value}" if value else "") for label, words, value in named)


def span_records(spans: Spans | None) -> list[dict[str, Any]] | None:
    return None if spans is None else [span.as_json() for span in spans]
