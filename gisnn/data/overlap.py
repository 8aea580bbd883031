"""Tells whether a file holds stored rows again, when no id says so.

A row is given as a key of its text. Equal text proves nothing, since many people say the same. The evidence is a
stretch of rows in the same order, or far more rare texts in common than chance allows.
"""

from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import pairwise
from math import e, log, sqrt
from typing import Literal, NamedTuple

import numpy as np

from gisnn.text.keys import Bools, Ints, chain, find

_LEAST = 4  # rows that differ from the row before
_LONG = 30  # of those, more than a test script that is played every day is likely to have
_ODDS = 1000  # against a stretch being chance
_WIDTHS = (_LEAST, 16, 64)


class Stretch(NamedTuple):
    """Says that `size` rows of the file, from `new` on, are the stored rows from `stored` on."""

    new: int
    stored: int
    size: int


class Gap(NamedTuple):
    """A Gap holds the rows of the file and the stored rows that lie beside a stretch, or between two."""

    new: range
    stored: range
    closed: bool  # whether each end is at a stretch, or at an end of both the file and an import


def is_among(keys: Ints, others: Sequence[int] | Ints) -> Bools:
    """Does what `np.isin` does, several times as fast, since it sorts only `others`."""
    return find(np.sort(np.asarray(others, np.int64)), keys) >= 0


def shared_stretches(new: Ints, stored: Ints, edges: Ints) -> list[Stretch]:
    """Finds the stretches that are no coincidence, in the file's order.

    `edges` has the places at which one import's rows end and the next one's begin, with 0 and `len(stored)`.
    """
    if min(len(new), len(stored)) < _LEAST:
        return []
    if not is_among(_shingles(stored, _LEAST), _shingles(new, _LEAST)).any():  # as with most files, and quick to tell
        return []
    _, inverse, counts = np.unique(stored, return_inverse=True, return_counts=True)
    differs = np.append(True, stored[1:] != stored[:-1])  # so that sorted files do not look alike
    surprise = np.log(len(stored) / np.maximum(counts - 1, 0.2))[inverse] * differs
    surprises, changes = (np.append(0, np.cumsum(values)) for values in (surprise, differs))
    needed, ends = log(len(new) * len(stored) * _ODDS), set(edges.tolist())

    def within(sums: np.ndarray, stretch: Stretch) -> float:
        return sums[stretch.stored + stretch.size] - sums[stretch.stored]

    def is_whole(stretch: Stretch) -> bool:
        begins = stretch.new == 0 or stretch.stored in ends
        return begins and (stretch.new + stretch.size == len(new) or stretch.stored + stretch.size in ends)

    found: list[Stretch] = []
    for stretch in _equal_stretches(new, stored, found):
        if within(changes, stretch) >= _LEAST and within(surprises, stretch) >= needed:
            found.append(stretch)
    if 2 * sum(stretch.size for stretch in found) >= len(new):
        return found
    return [stretch for stretch in found if is_whole(stretch) or within(changes, stretch) >= _LONG]


def _equal_stretches(new: Ints, stored: Ints, accepted: list[Stretch]) -> Iterator[Stretch]:
    """Yields stretches of equal keys, each as long as it can be without touching one that the caller has accepted."""
    for width in (width for width in _WIDTHS if width <= min(len(new), len(stored))):
        shingles, first = np.unique(_shingles(stored, width), return_index=True)
        own = _shingles(new, width)
        if 2 * len(shingles) > len(stored) - width:  # few texts need wide shingles to be told apart
            break
    places = np.searchsorted(shingles, own).clip(max=len(shingles) - 1)
    anchors = np.flatnonzero(shingles[places] == own)
    if not len(anchors):
        return
    ours, theirs, used = new.tolist(), stored.tolist(), bytearray(len(stored))
    reached = floor = 0
    for start, other in zip(anchors.tolist(), first[places[anchors]].tolist(), strict=True):
        if start < reached or used[other]:
            continue
        shift, reached = other - start, start
        while start > max(floor, -shift) and ours[start - 1] == theirs[start + shift - 1]:
            if used[start + shift - 1]:
                break
            start -= 1
        last = min(len(ours), len(theirs) - shift)
        while reached < last and ours[reached] == theirs[reached + shift] and not used[reached + shift]:
            reached += 1
        yield (stretch := Stretch(start, start + shift, reached - start))
        if accepted[-1:] == [stretch]:
            floor, used[start + shift : reached + shift] = reached, b"\1" * stretch.size


def _shingles(keys: Ints, width: int) -> Ints:
    """Gives a hash of every `width` keys in a row."""
    count = len(keys) - width + 1
    return reduce(chain, (keys[step : count + step] for step in range(width)))


def gaps_beside(stretches: list[Stretch], size: int, edges: Ints) -> Iterator[Gap]:
    """Yields the places where edits have broken a stretch. `size` is the number of rows in the file."""
    for before, after in pairwise([None, *stretches, None] if stretches else []):
        start, end = before.new + before.size if before else 0, after.new if after else size
        if before and after and before.stored + before.size <= after.stored:
            yield Gap(range(start, end), range(before.stored + before.size, after.stored), True)
            continue
        if before:  # up to the end of its import
            low = before.stored + before.size
            high = int(edges[np.searchsorted(edges, low)])
            yield Gap(
                range(start, min(start + high - low, end)), range(low, high), not after and end - start == high - low
            )
        if after:
            low = int(edges[np.searchsorted(edges, after.stored, "right") - 1])
            yield Gap(
                range(max(end - after.stored + low, start), end),
                range(low, after.stored),
                not before and end == after.stored - low,
            )


class Counted(NamedTuple):
    """Holds the distinct keys of some rows, sorted, and how many rows have each."""

    keys: Ints
    counts: Ints

    @classmethod
    def of(cls, rows: Ints) -> "Counted":
        return cls(*np.unique(rows, return_counts=True))


def likeness(new: Counted, stored: Counted) -> Literal["same", "doubtful", "unrelated"]:
    """Says whether one set of rows contains the other, in whatever order.

    Of the texts that one of two unrelated logs has once, the other has at most 1/e once too: a Poisson count is never
    likelier than that to be 1.
    """
    if not len(new.keys) or not len(stored.keys):
        return "unrelated"
    places = np.searchsorted(new.keys, stored.keys).clip(max=len(new.keys) - 1)
    ours = np.where(new.keys[places] == stored.keys, new.counts[places], 0)
    once: Bools = stored.counts == 1
    shared, singles = int((once & (ours == 1)).sum()), int(min(once.sum(), (new.counts == 1).sum()))
    sizes = int(new.counts.sum()), int(stored.counts.sum())
    if 2 * shared <= singles:
        return "unrelated"
    if shared - singles / e > 3.5 * sqrt(singles / e * (1 - 1 / e)):
        return "same" if np.minimum(ours, stored.counts).sum() >= 0.9 * min(sizes) else "doubtful"
    return "doubtful" if 2 * shared > sizes[0] and (shared >= 3 or 2 * shared > sizes[1]) else "unrelated"
