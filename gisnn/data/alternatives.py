"""Gives the texts that a turn could be mended to, each with the places where it differs from the turn's own."""

from collections.abc import Mapping
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Any

import regex

from gisnn.dialogue import ORIGINAL
from gisnn.formats.audio.keys import alternatives

_UNIT = regex.compile(r"[\p{Latin}\p{Cyrillic}\p{Greek}'][\p{Latin}\p{Cyrillic}\p{Greek}\p{M}']*|\X")
_MOST_COMPARED = 200  # units; comparing takes quadratic time, so a longer difference is marked whole

Pieces = list[tuple[str, bool]]
"""These join to a text, and each says whether it differs. An empty one stands where something has been left out."""


@dataclass(frozen=True)
class Alternative:
    text: str
    pieces: Pieces
    is_original: bool  # whether it is the text from before the turn was mended


def readings(text: str, meta: Mapping[str, Any] | None) -> list[str]:
    """Gives the turn's text as it was imported, and then the recogniser's other readings. No mend changes these.

    A turn without `nbest` has none.
    """
    if not meta or not (others := alternatives(meta)):
        return []
    heard = str(meta.get(ORIGINAL, text))
    return [heard, *(other for other in others if other != heard.strip())]


def alternatives_to(text: str, meta: Mapping[str, Any] | None) -> list[Alternative]:
    """Gives the readings other than `text`. The original stands where a taken one stood, so no other moves."""
    if not (found := readings(text, meta)):
        return []
    heard, *others = found
    if text in others:
        others[others.index(text)] = heard
    elif text != heard:
        others.insert(0, heard)
    return [Alternative(other, differences(text, other), other == heard) for other in others if other.strip()]


def differences(text: str, other: str) -> Pieces:
    """Cuts `other` where it differs from `text`: by characters, but by words in scripts that space their words."""
    old, new = _UNIT.findall(text), _UNIT.findall(other)
    head = _shared(old, new)
    tail = _shared(old[head:][::-1], new[head:][::-1])
    before, after = old[head : len(old) - tail], new[head : len(new) - tail]
    middle = [("".join(after), before != after)]
    if min(len(before), len(after)) > 1 and max(len(before), len(after)) <= _MOST_COMPARED:
        changes = SequenceMatcher(None, before, after, autojunk=False).get_opcodes()
        middle = [("".join(after[start:end]), kind != "equal") for kind, _first, _last, start, end in changes]
    pieces = [("".join(new[:head]), False), *middle, ("".join(new[len(new) - tail :]), False)]
    return [(piece, differs) for piece, differs in pieces if piece or differs]


def _shared(one: list[str], other: list[str]) -> int:
    """Counts the units that both begin with."""
    different = (at for at, (mine, theirs) in enumerate(zip(one, other, strict=False)) if mine != theirs)
    return next(different, min(len(one), len(other)))
