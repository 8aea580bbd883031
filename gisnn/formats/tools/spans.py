"""Works out where a turn's entities stand, in code points and with the end excluded, whatever a tool counts."""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from gisnn.formats.source import Source
from gisnn.formats.values import as_name

SPANS = "spans"  # the key in a turn's metadata
_OFFSET = re.compile(r"([0-9]{1,9})(?:\.0)?")


class Entity(NamedTuple):
    """An Entity is a span as a file gives it, unchecked. `text` is what it covers, where the file says so."""

    start: Any
    end: Any
    label: Any
    text: Any = None


def span_meta(source: Source, text: Any, entities: Iterable[Entity], *, utf16: bool = False) -> dict[str, Any]:
    """Gives the metadata for a text's entities. One that does not fit the text is counted and left out.

    With `utf16`, the offsets count as Java, .NET and JavaScript do. An entity's own text overrules that.
    """
    spans = []
    for entity in entities:
        ends, label = _ends(text, entity, utf16), as_name(entity.label, "entity")
        if ends and label:
            spans.append((*ends, label))
        else:
            source.note_count("Entities left out that have no name or do not fit their text")
    records = [{"start": start, "end": end, "label": label} for start, end, label in sorted(set(spans))]
    return {SPANS: records} if records else {}


def offset(value: Any) -> int | None:
    """Reads an offset, which a program may have written as 3, 3.0 or "3"."""
    found = _OFFSET.fullmatch(str(value))
    return int(found[1]) if found else None


def _ends(text: Any, entity: Entity, utf16: bool) -> tuple[int, int] | None:
    start, end = offset(entity.start), offset(entity.end)
    if start is None or end is None or start >= end or not isinstance(text, str):
        return None
    as_points = (start, end) if end <= len(text) else None
    as_units = _from_utf16(text, start, end)
    if isinstance(entity.text, str):
        return next((ends for ends in (as_points, as_units) if ends and text[slice(*ends)] == entity.text), None)
    return as_units if utf16 else as_points


def _from_utf16(text: str, start: int, end: int) -> tuple[int, int] | None:
    units = text.encode("utf-16-le", "surrogatepass")
    try:
        ends = len(units[: 2 * start].decode("utf-16-le")), len(units[: 2 * end].decode("utf-16-le"))
    except UnicodeDecodeError:  # an offset in the middle of a character
        return None
    return ends if 2 * end <= len(units) else None


def joined(parts: Iterable[tuple[str, list[Any]]]) -> tuple[str, list[Entity]]:
    """Joins the parts of a text, each with its entity labels, and drops the spaces round it and round each entity."""
    text, entities = "", []
    for part, labels in parts:
        part = part if text else part.lstrip()
        start, end = len(text) + len(part) - len(part.lstrip()), len(text) + len(part.rstrip())
        entities += [Entity(start, end, label) for label in labels]
        text += part
    return text.rstrip(), entities
