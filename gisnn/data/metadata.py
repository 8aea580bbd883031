"""Says which of a turn's or a dialogue's metadata is worth showing, and how a value is written."""

import json
import re
from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any

from gisnn.dialogue import ORIGINAL

NUMBER = r"-?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]{1,3})?"
DAY_CHARACTERS = len("2026-03-01")

_DAY = re.compile(r"(\d{4})[-/年](\d\d?)[-/月](\d\d?)")
_OWN_KEYS = frozenset({ORIGINAL, "audio", "nbest"})


def is_internal(key: str) -> bool:
    """Says whether a key has a feature of its own, or is a tool's bookkeeping, such as Prodigy's `_input_hash`."""
    return key in _OWN_KEYS or key.startswith("_") or not key.strip()


def value_text(value: Any) -> str | None:
    """Gives a value as pages show it and filters name it. A null, a list and an object have no such text."""
    if isinstance(value, str):
        return value
    return json.dumps(value) if isinstance(value, int | float) else None


def shown_metadata(*metas: Mapping[str, Any] | None) -> dict[str, str]:
    """Gives the plain values that are worth showing, as text. Pass a dialogue's metadata first, and then its turn's.

    A later value overrides an earlier one. Blank values, lists and objects are left out. Keys and values are users'
    text, of any length.
    """
    texts = ((key, value_text(value)) for meta in metas for key, value in (meta or {}).items() if not is_internal(key))
    merged = {key: text for key, text in texts if text is not None}
    return {key: text for key, text in merged.items() if text.strip()}


def day_of(text: str) -> date | None:
    """Gives the day with which a value begins, as it is written there, whatever its time zone."""
    try:
        return date(*map(int, found.groups())) if (found := _DAY.match(text[:DAY_CHARACTERS])) else None
    except ValueError:
        return None


def number_text(number: float) -> str:
    """Writes an end of a range so that it reads back as the same number."""
    return repr(float(number)).removesuffix(".0")


def bound_of(text: str) -> date | float | None:
    """Reads one end of a range of metadata, which is a day such as 2026-03-01 or a number."""
    if re.fullmatch(NUMBER, text):
        return float(text)
    return day_of(text) if re.fullmatch(r"\d{4}-\d\d-\d\d", text) else None


def is_range(low: str, high: str) -> bool:
    """Says whether these ends make a range: two days or two numbers, of which one may be empty for an open end."""
    return {type(bound_of(end)) for end in (low, high) if end} in ({date}, {float})


def in_groups(items: Sequence[str], size: int) -> list[tuple[str, ...]]:
    """Cuts a flat list, as an address holds one, into its pairs or triples."""
    return [tuple(items[at : at + size]) for at in range(0, len(items), size)]
