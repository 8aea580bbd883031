"""Finds the n-grams of texts, each with the tokens that it covers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from gisnn.text.keys import Ints, chain
from gisnn.text.lexicon import Matches
from gisnn.text.tokens import SPACE, Tokens

_Found = Iterator[tuple[Ints, Ints, Ints]]


@dataclass(frozen=True)
class Grams:
    keys: Ints
    first: Ints  # the first token covered
    last: Ints  # the last token covered


def find_grams(kinds: Sequence[str], tokens: Tokens, syllables: Ints, names: Sequence[Matches]) -> Grams:
    """Finds the n-grams whose `kinds` are named, among the keys of `finders`. Stored models rely on their order."""
    finders = {
        "tokens": _runs(tokens, tokens.keys, (1, 2)),
        "edges": _edges(tokens),
        "letters": _letters(tokens),
        "syllables": _syllables(tokens, syllables),
        "names": _names(tokens, names),
        "triples": _runs(tokens, tokens.keys, (3,)),
    }
    found = [
        (chain(keys, salt), first, last)
        for salt, (kind, finder) in enumerate(finders.items())
        if kind in kinds
        for keys, first, last in finder
    ]
    return Grams(*(np.concatenate(column) for column in zip(*found, strict=True)))


def _runs(tokens: Tokens, units: Ints, sizes: Sequence[int]) -> _Found:
    """Yields runs of consecutive tokens within a text, keyed by one unit a token."""
    keys = units
    for n in range(1, max(sizes) + 1):
        if n > 1:
            keys = chain(keys[:-1], units[n - 1 :])
        if n in sizes:
            first = np.flatnonzero(tokens.owner[: len(keys)] == tokens.owner[n - 1 :])
            yield keys[first], first, first + n - 1


def _edges(tokens: Tokens) -> _Found:
    """Yields token triples, and the one to three tokens with which a text starts and ends."""
    yield from _runs(tokens, tokens.keys, (3,))
    first, last = tokens.offsets[:-1], tokens.offsets[1:] - 1
    opening, closing = np.full(len(first), -1), np.full(len(first), -2)
    for step in range(3):
        ahead, back = np.minimum(first + step, last), np.maximum(last - step, first)
        opening, closing = chain(opening, tokens.keys[ahead]), chain(closing, tokens.keys[back])
        yield opening, first, ahead
        yield closing, back, last


def _letters(tokens: Tokens) -> _Found:
    """Yields two to five letters of a word, the spaces round it included. They carry stems and misspellings."""
    if not tokens.in_word.any():
        return
    codes = np.where(tokens.in_word, tokens.codes, SPACE)
    at = np.flatnonzero(tokens.in_word | np.roll(tokens.in_word, -1))
    word = np.searchsorted(tokens.starts, at + ~tokens.in_word[at], "right") - 1
    keys = codes[at]
    for step in range(1, 5):
        keys = chain(keys, codes[at + step])
        yield keys, word, word
        goes_on = tokens.in_word[at + step]
        at, word, keys = at[goes_on], word[goes_on], keys[goes_on]


def _syllables(tokens: Tokens, syllables: Ints) -> _Found:
    """Yields pairs of sounds, which survive a recogniser's choice of the wrong homophone."""
    for keys, first, last in _runs(tokens, syllables, (2,)):
        spoken = (syllables[first] != 0) & (syllables[last] != 0)
        yield keys[spoken], first[spoken], last[spoken]


def _names(tokens: Tokens, names: Sequence[Matches]) -> _Found:
    """Yields each listed name by its list and length: alone, by how much text is left, and with its neighbours."""
    for at, matches in enumerate(names):
        first, last = matches.first, matches.first + matches.length - 1
        owner = tokens.owner[first]
        before, after = first - tokens.offsets[owner], tokens.offsets[owner + 1] - 1 - last
        index = at if matches.slot is None else at + matches.slot
        keys = chain(np.minimum(matches.length, 6), index)
        yield keys, first, last
        yield chain(keys, np.minimum(before + after, 4)), first, last
        yield chain(chain(keys, -1), np.minimum(before, 1) * 3 + np.minimum(after, 2)), first, last
        keys = chain(np.minimum(matches.length, 3), index)
        yield chain(chain(keys, -2), tokens.keys[first - (before > 0)] * (before > 0)), first, last
        yield chain(chain(keys, -3), tokens.keys[last + (after > 0)] * (after > 0)), first, last
