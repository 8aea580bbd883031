"""Reads a turn's `audio` and `nbest`.

Both stay in the turn's metadata, as its file gave them. So every export keeps them, and so did earlier releases.
"""

from collections.abc import Mapping
from typing import Any

from gisnn.formats.labels import parsed
from gisnn.messages import Message

AUDIO, NBEST = "audio", "nbest"
KEYS = (AUDIO, NBEST)
MOST_ALTERNATIVES = 20
OTHER_SHAPE = {
    AUDIO: Message("Turns whose 'audio' is only metadata, since it is not a path"),
    NBEST: Message("Turns whose 'nbest' is only metadata, since it is not a list of texts"),
}


def clip_path(meta: Mapping[str, Any] | None) -> str | None:
    """Gives the path by which a turn names its clip, whether or not that clip has been imported."""
    path = meta.get(AUDIO) if meta else None
    return path.strip() or None if isinstance(path, str) else None


def texts_in(value: Any) -> list[str] | None:
    """Reads a list of texts, which a table's cell spells in JSON or in Python. Any other shape gives None."""
    value = parsed(value.strip()) if isinstance(value, str) else value
    return value if isinstance(value, list) and all(isinstance(text, str) for text in value) else None


def has_other_shape(key: str, value: Any) -> bool:
    """Says whether the value of one of `KEYS` is something else than a path, or than a list of texts."""
    return value is not None and (not isinstance(value, str) if key == AUDIO else texts_in(value) is None)


def alternatives(meta: Mapping[str, Any] | None) -> list[str]:
    """Gives the first of the recogniser's readings of a turn, in its order, without blank or repeated ones."""
    texts = texts_in(meta.get(NBEST)) if meta else None
    return list(dict.fromkeys(text.strip() for text in texts or () if text.strip()))[:MOST_ALTERNATIVES]
