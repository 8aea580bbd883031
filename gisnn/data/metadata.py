"""Says which of a turn's or a dialogue's metadata is worth showing, and how a value is written."""

import json
from collections.abc import Mapping
from typing import Any

from gisnn.dialogue import ORIGINAL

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
