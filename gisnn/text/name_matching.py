"""Finds the listed name that was meant by a misheard one.

An index of sounds proposes a few names for a text, and `sound_distance` prices each. The score weighs that cost against
the chance of so close a match by accident, which falls with the text's length and rises with the size of the list.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gisnn.text.keys import Floats, Ints, chain, distinct, spans
from gisnn.text.sound_distance import HOMOPHONE, Strings, distances, sound_tables, spoken, syllables

THRESHOLD = 0.5
"""A name with at least this score is taken for the one that was meant."""

MAX_NAME_CHARACTERS = 40
"""A name that is longer than this, as `spoken` gives it, is neither matched nor changed."""

# The evidence for a name is in the units of the costs. Later syllables say less, since they follow from earlier ones.
_EARLY_SYLLABLES, _AN_EARLY_SYLLABLE, _A_LATER_SYLLABLE = 3, 5.5, 4.5
_SMALL_LIST = 3000  # a list below this size earns no more trust, since it also lacks more of the names that are said
_A_LARGER_LIST = 2.0  # for each factor of e
_NEEDED, _SCORE_SCALE = 2.5, 2.0
_A_CHARACTER_GAINED, _A_CHARACTER_LOST = 3.0, 2.0  # by a span whose ends are moved
_BATCH = 256
_EXACT = 1 << 31  # this bit marks the keys of whole spellings, so that no common sound can collide with one


@dataclass(frozen=True)
class Match:
    """A Match is the name that `text[start:end]` stands for. Its score is 1 if it is listed as heard, else below 1."""

    name: str
    score: float
    start: int
    end: int


@dataclass(frozen=True)
class _Effort:
    names_a_key: int
    names_priced: int


_THOROUGH, _QUICK = _Effort(256, 48), _Effort(16, 4)


class NameMatcher:
    """A NameMatcher holds name lists by their titles, and finds names in them by sound. Threads may share one."""

    def __init__(self, lists: Mapping[str, "_NameList"]) -> None:
        self._lists = dict(lists)

    @classmethod
    def build(
        cls, lists: Mapping[str, Iterable[str]], weights: Mapping[str, Mapping[str, float]] | None = None
    ) -> "NameMatcher":
        """Indexes the lists. Weights, by title and name, decide between names that sound about equally near."""
        return cls({title: _NameList.build(names, (weights or {}).get(title, {})) for title, names in lists.items()})

    @property
    def titles(self) -> list[str]:
        """Gives the lists' titles, sorted, since a file does not keep the order of its arrays."""
        return sorted(self._lists)

    def arrays(self) -> dict[str, NDArray]:
        """Gives all that `from_arrays` needs, as plain arrays named "title/part". They hold the names' text."""
        return {f"{title}/{part}": a for title, names in self._lists.items() for part, a in names.arrays().items()}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray]) -> "NameMatcher":
        """Takes what `arrays` gave, without copying it. Raises ValueError if the arrays do not fit together."""
        parts: dict[str, dict[str, NDArray]] = {}
        for key, array in arrays.items():
            title, _, part = key.rpartition("/")
            parts.setdefault(title, {})[part] = array
        return cls({title: _NameList.from_arrays(own) for title, own in parts.items()})

    def match(
        self,
        title: str,
        text: str,
        start: int = 0,
        end: int | None = None,
        *,
        slack: int = 0,
        threshold: float = THRESHOLD,
    ) -> Match | None:
        """Does what `match_many` does for one span, which by default is the whole text."""
        span = (text, start, len(text) if end is None else end)
        return self.match_many(title, [span], slack=slack, threshold=threshold)[0]

    def match_many(
        self, title: str, heard: Sequence[tuple[str, int, int]], *, slack: int = 0, threshold: float = THRESHOLD
    ) -> list[Match | None]:
        """Gives the name in one list that each (text, start, end) stands for, or None if none scores `threshold`.

        The span's ends may move by `slack` characters in all. A span that is in this list as heard is its own match,
        and one that is only in another list has none. An unknown title raises KeyError, and a bad span ValueError.
        """
        names = self._lists[title]
        if not all(0 <= start <= end <= len(text) for text, start, end in heard):
            raise ValueError("A span lies outside its text.")
        texts = [text[start:end] for text, start, end in heard]
        listed = {own: other.listed(texts) for own, other in self._lists.items()}
        found = [
            None if name is None else Match(name, 1.0, start, end)
            for name, (_, start, end) in zip(listed[title], heard, strict=True)
        ]
        unlisted = [at for at, own in enumerate(zip(*listed.values(), strict=True)) if not any(own)]
        given = [(at, *heard[at][1:], 0.0) for at in unlisted]
        moved = [(at, *move) for at in unlisted for move in _moves(*heard[at], slack)]
        best = dict.fromkeys(unlisted, -np.inf)
        for tried, effort in ((given, _THOROUGH), (moved, _QUICK)):
            rows, evidence, _ = names.nearest([heard[at][0][start:end] for at, start, end, _ in tried], effort)
            evidence -= [cost for *_, cost in tried]
            for (at, start, end, _), row, own, score in zip(tried, rows, evidence, _score(evidence), strict=True):
                if score >= threshold and own > best[at]:
                    best[at], found[at] = own, Match(names.written[row], float(score), start, end)
        return found

    def scores(self, texts: Sequence[str]) -> Floats:
        """Says how much each whole text sounds like a name in each of `titles`, as [texts, lists] from 0 to 1.

        This tries fewer names than `match` does, so its score is at times lower.
        """
        scores = np.zeros((len(texts), len(self._lists)), np.float32)
        for column, title in enumerate(self.titles):
            _, evidence, costs = self._lists[title].nearest(texts, _QUICK)
            scores[:, column] = np.where(costs == 0, 1, _score(evidence))
        return scores


def _score(evidence: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(np.minimum(evidence / (2 * _SCORE_SCALE), 6))  # the limit keeps it below 1


def _moves(text: str, start: int, end: int, slack: int) -> Iterator[tuple[int, int, float]]:
    """Yields other offsets for a span, with the cost of moving there. None cuts a Latin word or a number."""

    def can_cut(at: int) -> bool:
        pair = text[at - 1 : at + 1]
        return at in (start, end, 0, len(text)) or not (pair.isascii() and pair.isalnum())

    for first in filter(can_cut, range(max(start - slack, 0), min(start + slack + 1, end))):
        left = slack - abs(first - start)
        for last in filter(can_cut, range(max(end - left, first + 1, start + 1), min(end + left, len(text)) + 1)):
            gains = (start - first, last - end)
            if any(gains):
                yield first, last, sum(n * _A_CHARACTER_GAINED if n > 0 else -n * _A_CHARACTER_LOST for n in gains)


@dataclass(frozen=True)
class _NameList:
    """A _NameList holds names, the heaviest first, and the index from keys to the names that have them."""

    written: Strings
    spoken: Strings
    bonus: Floats  # [names] from the weights; it is too small to outweigh any edit
    keys: NDArray[np.uint32]  # sorted
    starts: NDArray[np.int32]  # [keys + 1] into `rows`
    rows: NDArray[np.int32]

    @classmethod
    def build(cls, names: Iterable[str], weights: Mapping[str, float]) -> "_NameList":
        said = {name: form for name in names if 0 < len(form := spoken(name)) <= MAX_NAME_CHARACTERS}
        written = sorted(said, key=lambda name: -weights.get(name, 0)) if weights else list(said)
        weight = np.array([weights.get(name, 0) for name in written], np.float32).clip(0)
        forms = Strings.of([said[name] for name in written])
        entries = distinct(np.concatenate([keys << 31 | owners for keys, owners in _keys(forms)]))
        keys, counts = np.unique((entries >> 31).astype(np.uint32), return_counts=True)
        kept = np.where(keys >= _EXACT, counts, np.minimum(counts, _THOROUGH.names_a_key))
        rows = (entries[spans(np.cumsum(counts) - counts, kept)] & (1 << 31) - 1).astype(np.int32)
        bonus = 0.9 * HOMOPHONE * weight / (weight + 3)
        return cls(Strings.of(written), forms, bonus, keys, np.append(0, np.cumsum(kept)).astype(np.int32), rows)

    def arrays(self) -> dict[str, NDArray]:
        texts = (self.written.codes, self.written.offsets, self.spoken.codes, self.spoken.offsets)
        return dict(zip(_PARTS, (*texts, self.bonus, self.keys, self.starts, self.rows), strict=True))

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray]) -> "_NameList":
        if {part: (array.dtype.name, array.ndim) for part, array in arrays.items()} != {
            part: (dtype, 1) for part, dtype in _PARTS.items()
        }:
            raise ValueError("A name list lacks an array, or has one of the wrong type.")
        written, written_offsets, said, said_offsets, bonus, keys, starts, rows = (arrays[part] for part in _PARTS)
        cuts = ((written_offsets, bonus, written), (said_offsets, bonus, said), (starts, keys, rows))
        limits = ((written, 0x110000), (said, 0x110000), (rows, len(bonus)))
        if not (
            all(len(at) == len(owners) + 1 and at[0] == 0 and at[-1] == len(run) for at, owners, run in cuts)
            and all((at[1:] > at[:-1]).all() for at, _, _ in cuts)
            and all(values.min(initial=0) >= 0 and values.max(initial=-1) < limit for values, limit in limits)
        ):
            raise ValueError("The arrays of a name list do not fit together.")
        return cls(Strings(written, written_offsets), Strings(said, said_offsets), bonus, keys, starts, rows)

    def listed(self, texts: Sequence[str]) -> list[str | None]:
        """Gives each text if it is listed, or else a name that has the same `spoken` form, or else None."""
        forms = [spoken(text) for text in texts]
        starts, counts = self._look_up(_whole(Strings.of(forms)) | _EXACT)
        found = []
        for text, form, start, count in zip(texts, forms, starts.tolist(), counts.tolist(), strict=True):
            alike = [self.written[row] for row in self.rows[start : start + count].tolist() if self.spoken[row] == form]
            found.append(text if text in alike else next(iter(alike), None))
        return found

    def nearest(self, texts: Sequence[str], effort: _Effort) -> tuple[Ints, Floats, Floats]:
        """Gives the row of each text's nearest name, the evidence for it and its cost, or else -1, -inf and inf."""
        rows, costs, length = np.full(len(texts), -1), np.full(len(texts), np.inf), np.zeros(len(texts))
        forms = [spoken(text) for text in texts]
        usable = [at for at, form in enumerate(forms) if 0 < len(form) <= MAX_NAME_CHARACTERS]
        usable.sort(key=lambda at: len(forms[at]))  # a batch is padded to its longest text
        for first in range(0, len(usable), _BATCH):
            batch = np.array(usable[first : first + _BATCH])
            heard = Strings.of([forms[at] for at in batch.tolist()])
            owners, names = self._candidates(heard, effort)
            if len(owners):
                cost = distances(heard, owners, self.spoken, names)
                best = _least(owners, (names, cost - self.bonus[names]), 1)
                rows[batch[owners[best]]], costs[batch[owners[best]]] = names[best], cost[best]
                length[batch] = syllables(heard)
        early = np.minimum(length, _EARLY_SYLLABLES)
        needed = _NEEDED + _A_LARGER_LIST * np.log(max(len(self.bonus) / _SMALL_LIST, 1))
        return rows, early * _AN_EARLY_SYLLABLE + (length - early) * _A_LATER_SYLLABLE - costs - needed, costs

    def _candidates(self, heard: Strings, effort: _Effort) -> tuple[Ints, Ints]:
        """Pairs each text with the names of about its length that share the most keys with it, rare keys above all."""
        asked = distinct(np.concatenate([keys << 31 | owners for keys, owners in _keys(heard)]))
        keys, owners = asked >> 31, asked & (1 << 31) - 1
        starts, counts = self._look_up(keys)
        worth = np.where(keys >= _EXACT, 1000, np.log(8 * _THOROUGH.names_a_key / np.maximum(counts, 1)))
        counts = np.minimum(counts, effort.names_a_key)
        pairs = np.repeat(owners, counts) << 31 | self.rows[spans(starts, counts)]
        pairs, which = np.unique(pairs, return_inverse=True)
        owners, names = pairs >> 31, pairs & (1 << 31) - 1
        length = heard.lengths(owners)
        gap = np.abs(self.spoken.lengths(names) - length)
        votes = np.bincount(which, np.repeat(worth, counts)) - 2 * gap
        near = np.flatnonzero(gap <= 1 + length // 3)
        best = near[_least(owners[near], (-votes[near],), effort.names_priced)]
        return owners[best], names[best]

    def _look_up(self, keys: Ints) -> tuple[Ints, Ints]:
        """Gives where each key's names start in `rows`, and how many there are."""
        wanted = keys.astype(np.uint32)  # with another type, numpy would convert the whole table
        starts, ends = (self.starts[self.keys.searchsorted(wanted, side)] for side in ("left", "right"))
        return starts.astype(np.int64), (ends - starts).astype(np.int64)


_PARTS = {
    "written": "int32",
    "written_offsets": "int64",
    "spoken": "int32",
    "spoken_offsets": "int64",
    "bonus": "float32",
    "keys": "uint32",
    "starts": "int32",
    "rows": "int32",
}


def _least(owners: Ints, values: tuple[NDArray, ...], count: int) -> Ints:
    """Gives the places of each owner's `count` least values. Owners are sorted, and the last of `values` leads."""
    order = np.lexsort((*values, owners))
    return order[np.arange(len(owners)) - np.searchsorted(owners, owners) < count]


def _whole(texts: Strings) -> Ints:
    """Gives a 31-bit key of each text's spelling."""
    places = spans(np.zeros(len(texts.offsets) - 1, np.int64), np.diff(texts.offsets))
    sums = np.append(0, np.cumsum(chain(chain(places + 1, texts.codes.astype(np.int64)), 0)))
    return _short(np.diff(sums[texts.offsets]))


def _short(keys: Ints) -> Ints:
    return keys >> 33 & _EXACT - 1


def _keys(texts: Strings) -> Iterator[tuple[Ints, Ints]]:
    """Yields 32-bit keys of texts that are not empty, and the text that has each. Mishearing leaves some of them.

    They stand for the spelling; all the sounds, the initials and the finals; the first and the last sound with the
    length; and each two sounds that are at most two apart, in either order. Second readings give a second set.
    """
    tables, lengths, firsts = sound_tables(), np.diff(texts.offsets), texts.offsets[:-1]
    each = np.arange(len(lengths))
    owners, places = np.repeat(each, lengths), spans(np.zeros_like(lengths), lengths)
    rows = tables.row[texts.codes]
    letters = np.where(rows == 0, texts.codes, 0)
    initials, finals = tables.initial[:, rows] + letters, tables.final[:, rows] + letters  # [readings, characters]
    sounds = chain(chain(initials, finals), 1)
    yield _whole(texts) | _EXACT, each
    if not len(each):
        return
    parts = np.stack([sounds, chain(initials, 2), chain(finals, 3)])
    wholes = np.add.reduceat(chain(parts, places + 1) >> 1, firsts, axis=2)
    ends = [chain(sounds[:, firsts], lengths), chain(sounds[:, firsts + lengths - 1], -lengths)]
    yield _short(chain(np.concatenate([*wholes, *ends]), 0)).ravel(), np.tile(each, 10)
    for step in (1, 2):
        later = np.flatnonzero(places >= step)
        yield _short(chain(sounds[:, later] + sounds[:, later - step], 0)).ravel(), np.tile(owners[later], 2)
