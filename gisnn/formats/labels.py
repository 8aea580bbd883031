"""Reads a label from a cell or a JSON value, in the spellings that databases, pandas and annotation tools leave."""

import ast
import json
import re
import warnings
from collections.abc import Container
from functools import lru_cache
from typing import Any

from gisnn.formats import values
from gisnn.formats.source import Source
from gisnn.formats.values import Refusal, listed, shown, split_commas

_NO_LABEL = frozenset({"NULL", "(null)", "\\N", "#N/A", "nan", "NaN", "<NA>", "-1", "-1.0"})
# Each of these is somebody's real intent, as None is in LUIS.
_DOUBTFUL = frozenset({"None", "null", "Null", "NA", "N/A", "n/a", "undefined", "-"})
_WRITTEN_OUT = re.compile(r"""\[\s*(\]|["'\[{]|-?\d[\d\s,.-]*\]$)|\{\s*["']|\(["'].*,.*\)$""")
_NUMPY_ITEM = re.compile(r"'([^']*)'")
_NUMPY_LIST = re.compile(r"\['[^']*'(\s+'[^']*')+\]")  # without commas, which Python would read as one string
_JOINED = re.compile(r"[^#]+(#[^#]+)+")
_LONGEST_PARSED = 10_000
_HOLDERS = ("choices", "taxonomy")


def intent_of(source: Source, value: Any, others: Container[Any] = ()) -> str | None:
    """Gives the one intent that a value names, or None. Several raise a Refusal, and a topic goes into the reading.

    A string inside a list is taken as it is written. `others` has the file's other labels, which show whether
    `a#b` is one name or two.
    """
    if isinstance(value, str) and not source.options.literal_labels:
        value = parsed(value.strip())
    if isinstance(value, list | dict):
        return _only_intent(source, value)
    name = values.as_name(value, "intent")
    if name is None:
        return None
    if source.options.null_labels and name in split_commas(source.options.null_labels):
        source.note_count("Labels read as no label")
        return None
    return name if source.options.literal_labels else _unless_marker(source, name, others)


def is_plain(source: Source, cell: str) -> bool:
    """Says whether `intent_of` would take a cell as it is, with nothing to report."""
    return not (source.options.null_labels or cell in _DOUBTFUL or _is_misread(cell))


def cell_of(intent: str | None) -> str | None:
    """Gives the cell that `intent_of` reads as this intent: its name, or a list of it where that would be misread."""
    return json.dumps([intent], ensure_ascii=False) if intent and _is_misread(intent) else intent


def _is_misread(name: str) -> bool:
    return name in _NO_LABEL or bool(_JOINED.fullmatch(name)) or parsed(name) != name


def _unless_marker(source: Source, name: str, others: Container[Any]) -> str | None:
    if name in _NO_LABEL:
        source.note_count("Labels read as no label")
        source.note("{name!r} is read as no label. If it is an intent, give {--literal-labels}.", name=name)
        return None
    if name in _DOUBTFUL:
        source.note("{name!r} is read as an intent. If it means no label, list it in {--null-labels}.", name=name)
    elif "#" in name and _JOINED.fullmatch(name):
        if any(part in others for part in name.split("#")):
            raise Refusal(
                "a turn takes one intent, but this has several joined by #: {names}. Keep one. If it is one name, "
                "give {--literal-labels}.",
                names=listed(name.split("#")),
            )
        source.note_count("Labels with # inside, each read as one intent, though doccano joins several that way")
    return name


@lru_cache(maxsize=4096)
def parsed(text: str) -> Any:
    """Gives the list or object that a cell spells in JSON or in Python, or else the cell itself."""
    if not _WRITTEN_OUT.match(text) or len(text) > _LONGEST_PARSED:
        return text
    if _NUMPY_LIST.fullmatch(text):
        return _NUMPY_ITEM.findall(text)
    for parse in (json.loads, ast.literal_eval):
        try:
            with warnings.catch_warnings(action="ignore"):
                value = parse(text)
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            continue
        return value if isinstance(value, dict) else list(value)
    return text


def _only_intent(source: Source, value: list | dict) -> str | None:
    paths = [names for path in _paths(value) if (names := [name for name in map(_name, path) if name])]
    # Label Studio lists a topic beside its intent where both are ticked.
    paths = [path for path in paths if not any(other[: len(path)] == path != other for other in paths)]
    intent = values.as_intent(list(dict.fromkeys(path[-1] for path in paths)))
    if intent in split_commas(source.options.null_labels or ""):
        source.note_count("Labels read as no label")
        return None
    if intent and len(paths[0]) > 1:
        values.check_storable(topic := paths[0][0])
        if source.reading.topics.setdefault(intent, topic) != topic:
            source.note("{intent!r} stands under several topics, and is read as one intent.", intent=intent)
    return intent


def _name(value: Any) -> str | None:
    return None if type(value) is int and value == -1 else values.as_name(value, "intent")


def _paths(value: Any) -> list[list[Any]]:
    """Gives each label in a value as a path, from its topic down to its intent."""
    paths = []
    for item in value if isinstance(value, list) else [value]:
        if not isinstance(item, dict):
            paths.append([item])
        elif holder := next((key for key in _HOLDERS if key in item), None):
            held = item[holder] if isinstance(item[holder], list) else [item[holder]]
            paths += [one if isinstance(one, list) else [one] for one in held]
        else:
            raise Refusal("the intent must be a name or a list of names, not {value}.", value=shown(item))
    return paths
