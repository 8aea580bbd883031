"""Finds listed names, such as songs, contacts or places. It needs the names' keys, and not their text."""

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
    slot: Ints | None = None  # [matches] where the names are of several slots


def index_names(lists: Mapping[str, Iterable[str]]) -> dict[str, Ints]:
    """Gives each list as a sorted table of keys. A one-character name would match everywhere, and is left out."""
    return {
        title: distinct(name_keys(tokenize([name for name in names if len(name.strip()) > 1])))
        for title, names in lists.items()
    }


def name_keys(names: Tokens, units: Ints | None = None) -> Ints:
    """Gives each name's key, which is made of its tokens' keys or else of their `units`."""
    found = np.zeros(len(names.texts), np.int64)
    for _, at, keys in runs_from(names, names.offsets[:-1], units):
        found[names.owner[at]] = keys
    return found


def match(table: Ints, tokens: Tokens, units: Ints | None = None) -> Matches:
    longest = np.zeros(len(tokens.keys), np.int64)
    for n, at, keys in runs_from(tokens, np.arange(len(tokens.keys)), units):
        longest[at[find(table, keys) >= 0]] = n
    first = outermost(longest)
    return Matches(first, longest[first])


def outermost(longest: Ints) -> Ints:
    """Gives the first tokens of the names that lie inside no other, from the longest name's length at each token."""
    first = np.flatnonzero(longest)
    return first[np.diff(np.maximum.accumulate(first + longest[first]), prepend=0) > 0]


def runs_from(tokens: Tokens, at: Ints, units: Ints | None = None) -> Iterator[tuple[int, Ints, Ints]]:
    """Yields, for n = 1, 2, …, the places among `at` with n tokens left in their text, and those tokens' key."""
    units = tokens.keys if units is None else units
    keys = np.zeros(len(at), np.int64)
    room = tokens.offsets[tokens.owner[at] + 1] - at
    for n in range(1, MAX_NAME_TOKENS + 1):
        fits = room >= n
        at, room = at[fits], room[fits]
        if not len(at):
            return
        keys = chain(keys[fits], units[at + n - 1])
        yield n, at, keys
