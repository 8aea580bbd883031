"""Finds the names that a model with slots knows of, beyond the exact matches of its name lists.

They are runs of tokens that sound like a listed name, parts of listed names, and the names of labelled spans.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Self

import numpy as np
from numpy.typing import NDArray

from gisnn.text.keys import Ints, chain, distinct, find
from gisnn.text.lexicon import Matches, match, name_keys, outermost, runs_from
from gisnn.text.tokens import Tokens, tokenize

NO_SLOT = -1
_FEWEST_TOKENS = 3  # of a name that is found by sound, and of a part; shorter ones would match by accident


@dataclass(frozen=True)
class KnownNames:
    """KnownNames are sorted tables of keys. In training, a text sees only the labelled names of the other folds."""

    labelled: Ints
    slots: Ints  # [folds, labelled] each name's slot or NO_SLOT; the last row, which alone is saved, has all folds'
    sounds: list[Ints]  # for each name list
    parts: list[Ints]

    @classmethod
    def build(cls, labelled: Ints, slots: Ints, lists: Mapping[str, Sequence[str]]) -> Self:
        sounds, parts = [], []
        for names in map(tokenize, lists.values()):
            sounds.append(distinct(name_keys(names, _sounds(names))[np.diff(names.offsets) >= _FEWEST_TOKENS]))
            parts.append(distinct(_parts(names)[1]))
        return cls(labelled, slots, sounds, parts)

    def find(self, tokens: Tokens, folds: Ints | None = None) -> list[Matches]:
        """Gives each list's names by sound, then the parts of each list's names, and last the labelled names.

        `folds` has each text's fold, in training.
        """
        found = []
        if self.sounds:
            units, (at, keys) = _sounds(tokens), _parts(tokens)
            found += [match(table, tokens, units) for table in self.sounds]
            found += [_joined(at[find(table, keys) >= 0]) for table in self.parts]
        longest, slots = np.zeros((2, len(tokens.keys)), np.int64)
        for n, at, keys in runs_from(tokens, np.arange(len(tokens.keys))):
            places = find(self.labelled, keys)
            at, places = at[places >= 0], places[places >= 0]
            slot = self.slots[-1 if folds is None else folds[tokens.owner[at]], places]
            at, slot = at[slot != NO_SLOT], slot[slot != NO_SLOT]
            longest[at], slots[at] = n, slot
        first = outermost(longest)
        return [*found, Matches(first, longest[first], slots[first])]

    def to_arrays(self) -> dict[str, NDArray]:
        arrays = {"labelled": self.labelled, "slots": self.slots[-1:].copy()}
        arrays |= {f"sounds.{at}": table for at, table in enumerate(self.sounds)}
        return arrays | {f"parts.{at}": table for at, table in enumerate(self.parts)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray], lists: int) -> Self:
        sounds, parts = ([arrays[f"{kind}.{at}"] for at in range(lists)] for kind in ("sounds", "parts"))
        return cls(arrays["labelled"], arrays["slots"], sounds, parts)


def sound_keys(names: Sequence[str]) -> Ints:
    """Gives each name a key that it shares with the names of its length that sound the same."""
    tokens = tokenize(names)
    return chain(name_keys(tokens, _sounds(tokens)), np.diff(tokens.offsets))


def _sounds(tokens: Tokens) -> Ints:
    """Gives each token a key that characters share if many speakers say them alike. A word keeps its own."""
    from gisnn.text.sound_distance import sound_tables  # pypinyin is slow to import

    tables = sound_tables()
    rows = tables.row[tokens.codes[tokens.starts]]
    return np.where(rows == 0, tokens.keys, chain(tables.initial[0], tables.final[0])[rows])


def _parts(tokens: Tokens) -> tuple[Ints, Ints]:
    """Gives the first token and the key of each run of _FEWEST_TOKENS tokens."""
    runs = islice(runs_from(tokens, np.arange(len(tokens.keys))), _FEWEST_TOKENS - 1, None)
    return next(runs, (0, tokens.keys[:0], tokens.keys[:0]))[1:]


def _joined(first: Ints) -> Matches:
    """Joins the parts that start at neighbouring tokens."""
    opens = np.flatnonzero(np.diff(first, prepend=-2) > 1)
    return Matches(first[opens], np.diff(opens, append=len(first)) + _FEWEST_TOKENS - 1)
