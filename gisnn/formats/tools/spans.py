"""Turns other tools' entities into spans, which count code points and exclude their end, whatever a tool counts."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, NamedTuple

from gisnn.dialogue import Dialogue
from gisnn.formats.source import Source
from gisnn.formats.spans import SPANS, fitted, is_native, native_spans, signed, span_of
from gisnn.formats.tables.layout import TURN_PREFIX
from gisnn.formats.values import Refusal, shown
from gisnn.spans import MAX_SPANS, Span, Spans

_OFFSET = re.compile(r"([0-9]{1,9})(?:\.0)?")


class Entity(NamedTuple):
    """An Entity is a span as a file gives it, unchecked. `text` is what it covers, where the file says so."""

    start: Any
    end: Any
    label: Any
    text: Any = None
    value: Any = None


@dataclass(frozen=True)
class Marked:
    """Marked holds the entities of a record whose text is not known yet."""

    entities: Sequence[Entity]
    is_answered: bool  # whether somebody has worked on the record, so that no entities means that it has none
    utf16: bool = False
    annotator: str | None = None
    time: datetime | None = None
    exported: Any = None  # the spans that our export gave the tool, with the values that the tool cannot hold

    def within(self, record: dict[str, Any]) -> dict[str, Any]:
        """Gives a flat record with these entities under `SPANS`. Our exports use that key, and leave it null or not."""
        if SPANS not in record:
            return record | {SPANS: self}
        if (own := record[SPANS]) is None or is_native(own, ""):
            return record | {SPANS: replace(self, exported=own, is_answered=own is not None)}
        return record | {SPANS: self, TURN_PREFIX + SPANS: own}

    def on(self, text: str) -> Spans | None:
        if not self.entities and not self.is_answered:
            return None
        spans = spans_of(text, self.entities, utf16=self.utf16)
        if (before := native_spans(self.exported, text)) is not None:
            untouched = {replace(span, value=None): span for span in before}
            spans = tuple(untouched.get(span, span) for span in spans)
        return spans if spans == before else signed(spans, self.annotator, self.time)


def spans_of(text: str, entities: Iterable[Entity], *, utf16: bool = False) -> Spans:
    """Gives a text's spans, and refuses entities that overlap or do not fit. One that is given twice counts once.

    With `utf16`, the offsets count as Java, .NET and JavaScript do. An entity's own text overrules that.
    """
    return fitted(text, dict.fromkeys(_span(text, entity, utf16) for entity in entities))


def innermost(source: Source, text: str, entities: Iterable[Entity], *, utf16: bool = False) -> Spans:
    """Gives the spans in a format whose entities nest. Of two that overlap the shorter counts, or else the first."""
    kept: list[Span] = []
    found = dict.fromkeys(_span(text, entity, utf16) for entity in entities)
    for span in sorted(found, key=lambda one: one.end - one.start):
        if any(span.start < other.end and other.start < span.end for other in kept):
            source.note_count("Entities left out that overlap another, where the shortest or else the first counts")
        elif len(kept) <= MAX_SPANS:  # one more is enough to be refused
            kept.append(span)
    return fitted(text, kept)


def offset(value: Any) -> int | None:
    """Reads an offset, which a program may have written as 3, 3.0 or "3"."""
    found = _OFFSET.fullmatch(str(value))
    return int(found[1]) if found else None


def _span(text: str, entity: Entity, utf16: bool) -> Span:
    if not (ends := _ends(text, entity, utf16)):
        where = {"start": shown(entity.start), "end": shown(entity.end), "text": shown(text)}
        raise Refusal("the span from {start} to {end} does not fit the text {text}.", **where)
    is_name = isinstance(entity.value, str | int | float) and str(entity.value).strip() != text[slice(*ends)].strip()
    return span_of(*ends, entity.label, entity.value if is_name else None)


def _ends(text: str, entity: Entity, utf16: bool) -> tuple[int, int] | None:
    start, end = offset(entity.start), offset(entity.end)
    if start is None or end is None or start >= end:
        return None
    as_points = (start, end) if end <= len(text) else None
    if not isinstance(entity.text, str):
        return _from_utf16(text, start, end) if utf16 else as_points
    # Label Studio quotes a line feed as \n.
    fitting = [ends for ends in (as_points, _from_utf16(text, start, end)) if ends]
    quoted = [ends for ends in fitting if entity.text in (words := text[slice(*ends)], words.replace("\n", "\\n"))]
    return quoted[-1 if utf16 else 0] if quoted else None


def _from_utf16(text: str, start: int, end: int) -> tuple[int, int] | None:
    units = text.encode("utf-16-le", "surrogatepass")
    try:
        ends = len(units[: 2 * start].decode("utf-16-le")), len(units[: 2 * end].decode("utf-16-le"))
    except UnicodeDecodeError:  # an offset in the middle of a character
        return None
    return ends if 2 * end <= len(units) else None


def in_utf16(text: str, at: int) -> int:
    """Gives an offset in code points as JavaScript counts it."""
    return len(text[:at].encode("utf-16-le")) // 2


def joined(parts: Iterable[tuple[str, list[tuple[Any, Any]]]]) -> tuple[str, list[Entity]]:
    """Joins the parts of a text, each with its (label, value) pairs. Spaces round it and round each entity go."""
    text, entities = "", []
    for part, marks in parts:
        part = part if text else part.lstrip()
        start, end = len(text) + len(part) - len(part.lstrip()), len(text) + len(part.rstrip())
        entities += [Entity(start, end, label, value=value) for label, value in marks if start < end]
        text += part
    return text.rstrip(), entities


def has_spans(dialogues: Iterable[Dialogue]) -> bool:
    return any(turn.spans for dialogue in dialogues for turn in dialogue.turns)
