"""Finds listed names, such as songs, contacts or places. A model keeps the names' keys, not their text."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from gisnn.text.keys import Ints, chain, distinct, find
from gisnn.text.tokens import Tokens, tokenize

MAX_NAME_TOKENS = 12
"""A longer name is matched by its first tokens."""


@dataclass(frozen=True)
class Matches:
    """Matches are the names of one list that were found in texts. None lies inside another."""

    first: Ints  # [matches] token index
    length: Ints  # [matches] in tokens


def index_names(lists: Mapping[str, Iterable[str]]) -> dict[str, Ints]:
    """Gives each list as a sorted table of keys. A one-character name would match everywhere, and is left out."""
    tables = {}
    for title, names in lists.items():
        tokens = tokenize([name for name in names if len(name.strip()) > 1])
        lengths = np.minimum(np.diff(tokens.offsets), MAX_NAME_TOKENS)
        found = [keys[lengths[tokens.owner[at]] == n] for n, at, keys in _grow(tokens, tokens.offsets[:-1])]
        tables[title] = distinct(np.concatenate([np.zeros(0, np.int64), *found]))
    return tables


def match(table: Ints, tokens: Tokens) -> Matches:
    longest = np.zeros(len(tokens.keys), np.int64)
    for n, at, keys in _grow(tokens, np.arange(len(tokens.keys))):
        longest[at[find(table, keys) >= 0]] = n
    first = np.flatnonzero(longest)
    ends = first + longest[first]
    reaches_further = np.diff(np.maximum.accumulate(ends), prepend=0) > 0
    return Matches(first[reaches_further], longest[first[reaches_further]])


def _grow(tokens: Tokens, at: Ints) -> Iterator[tuple[int, Ints, Ints]]:
    """Yields, for n = 1, 2, …, the places among `at` with n tokens left in their text, and those tokens' key."""
    keys = np.zeros(len(at), np.int64)
    room = tokens.offsets[tokens.owner[at] + 1] - at
    for n in range(1, MAX_NAME_TOKENS + 1):
        fits = room >= n
        at, room = at[fits], room[fits]
        if not len(at):
            return
        keys = chain(keys[fits], tokens.keys[at + n - 1])
        yield n, at, keys
