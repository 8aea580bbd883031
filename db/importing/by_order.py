"""Recognises a file's dialogues where no id does: by their times, their order or their rare texts."""

from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from db.importing.by_id import overlap_at
from db.importing.stored import Keys, Stored
from gisnn.data.overlap import Counted, Gap, gaps_beside, is_among, likeness, shared_stretches
from gisnn.dialogue import Dialogue, Turn
from gisnn.formats.times import is_moment
from gisnn.text.keys import Ints


@dataclass
class ByOrder:
    """Pairs the file's dialogues with stored ones, both given by their places."""

    found: Sequence[Dialogue]
    keys: Keys
    stored: Stored
    sure: dict[int, int] = field(default_factory=dict)
    doubtful: dict[int, int] = field(default_factory=dict)  # the same words, which may be chance
    edited: dict[int, int] = field(default_factory=dict)  # other words in the same place

    def search(self, new: Ints, old: Ints, *, timed: bool, told_same: bool) -> None:
        """Looks for the dialogues `new` among the stored ones `old`.

        With `timed`, a time and a text name a row. With `told_same`, the user has said that equal rows are the same.
        """
        has_time = self.stored.keys.start[old] != 0
        if not self.keys.start[new].any():
            self._search(new, old, False, told_same)
            return
        if timed:
            self._by_time(new, old[has_time])
        self._search(new, old[has_time], True, told_same)
        self._search(new, old[~has_time], False, told_same)

    def _by_time(self, new: Ints, old: Ints) -> None:
        """Two servers' logs share a few texts in the same minute. The same log shares most of that minute's rows."""
        ours, theirs = self.keys.opening[new] ^ self.keys.minute[new], self.stored.keys.opening[old]
        theirs = theirs ^ self.stored.keys.minute[old]
        shared = np.flatnonzero(is_among(ours, theirs))
        hits = [at for at in shared if is_moment(self.found[new[at]].turns[0].meta.get("time"))]
        if hits:
            minutes = self.keys.minute[new]
            if 2 * len(hits) >= ((minutes >= minutes[hits].min()) & (minutes <= minutes[hits].max())).sum():
                self.sure |= self._paired(new[hits], ours[hits], old, theirs)

    def _search(self, new: Ints, old: Ints, with_time: bool, told_same: bool) -> None:
        if not len(old) or len(self.sure) == len(self.found):
            return
        ours, theirs = (
            Keys(*(column[rows] ^ keys.minute[rows] * with_time for column in keys))
            for keys, rows in ((self.keys, new), (self.stored.keys, old))
        )
        owners = self.stored.owners[old]
        edges = np.concatenate([[0], np.flatnonzero(np.diff(owners)) + 1, [len(old)]])
        exact = shared_stretches(ours.content, theirs.content, edges)
        stretches = exact or shared_stretches(ours.opening, theirs.opening, edges)  # most of them may have grown
        sides = ((new[at : at + size].tolist(), old[other : other + size].tolist()) for at, other, size in stretches)
        pairs = [pair for own, others in sides for pair in zip(own, others, strict=True)]
        self._accept(dict(pairs) if exact else self._agreeing(pairs))
        self._fill(list(gaps_beside(stretches, len(new), edges)), new, ours.opening, old, theirs.opening)
        unpaired, free = self._left(new, old)
        if not unpaired.any():
            return
        counted, scopes = Counted.of(ours.content[unpaired]), [slice(0, len(old))]
        if len(edges) > 2:
            scopes += [slice(low, high) for low, high in pairwise(edges)]
        for scope in scopes:
            rows, keys = old[scope][free[scope]], theirs.content[scope][free[scope]]
            verdict = "same" if told_same else likeness(counted, Counted.of(keys))
            if verdict == "unrelated" and not self.sure and _at_an_end(ours.content, keys):
                verdict = "doubtful"
            if verdict != "unrelated":
                pairs_found = self._paired(new[unpaired], ours.content[unpaired], rows, keys)
                if verdict == "doubtful":
                    self.doubtful = max(self.doubtful, pairs_found, key=len)
                    continue
                self._accept(pairs_found)
                unpaired, left = self._left(new, old)
                free[:], counted = left, Counted.of(ours.content[unpaired])
        self.doubtful = {at: other for at, other in self.doubtful.items() if at not in self.sure}

    def _fill(self, gaps: list[Gap], new: Ints, ours: Ints, old: Ints, theirs: Ints) -> None:
        """Pairs the rows that an edit has cut off from a stretch, where most of those in the gap find a partner."""
        unpaired, free = self._left(new, old)
        rows = [([at for at in gap.new if unpaired[at]], [at for at in gap.stored if free[at]], gap) for gap in gaps]
        rows = [(own, other, gap) for own, other, gap in rows if own and other]
        likely = is_among(theirs, ours[unpaired])
        self.stored.load([old[at] for own, other, _ in rows for at in other if likely[at] or len(own) == len(other)])
        taken: dict[int, int] = {}
        for own, other, gap in rows:
            pairs = self._paired(new[own], ours[own], old[other], theirs[other])
            if 2 * len(pairs) < min(len(own), len(other)):
                pairs = {}
            if gap.closed and len(own) == len(other):
                facing = list(zip(new[own].tolist(), old[other].tolist(), strict=True))
                in_place = self._agreeing(facing)
                if len(pairs) <= 2 * len(in_place):  # a few more pairs across the gap are common commands
                    pairs = in_place
                partners = set(pairs.values())
                rest = [at for at, _ in facing if at not in pairs]
                self.edited.update(zip(rest, [at for _, at in facing if at not in partners], strict=True))
            taken |= pairs
        self._accept(taken)

    def _paired(self, new: Ints, ours: Ints, old: Ints, theirs: Ints) -> dict[int, int]:
        """Pairs rows of equal keys that agree. Among equal rows, those with equal labels are paired first."""
        mine, shared = is_among(ours, theirs), is_among(theirs, ours)
        self.stored.load(old[shared].tolist())
        waiting = list(zip(new[mine].tolist(), ours[mine].tolist(), strict=True))
        offered = list(zip(old[shared].tolist(), theirs[shared].tolist(), strict=True))
        pairs: dict[int, int] = {}
        for detail in (_with_labels, _words, lambda turns: None):
            queues: dict[tuple, deque[int]] = defaultdict(deque)
            partners = set(pairs.values())
            for other, key in offered:
                if other not in partners:
                    queues[key, detail(self.stored.turns(other))].append(other)
            for at, key in waiting:
                queue = at not in pairs and queues.get((key, detail(self.found[at].turns)))
                if queue and self._agree(at, queue[0]):
                    pairs[at] = queue.popleft()
        return pairs

    def _agreeing(self, pairs: Sequence[tuple[int, int]]) -> dict[int, int]:
        self.stored.load([other for _, other in pairs])
        return {at: other for at, other in pairs if self._agree(at, other)}

    def _agree(self, at: int, other: int) -> bool:
        return overlap_at(self.found[at].turns, self.stored.turns(other)) == 0

    def _accept(self, pairs: dict[int, int]) -> None:
        taken = set(self.sure.values())
        for at, other in pairs.items():
            if at not in self.sure and other not in taken:
                self.sure[at] = other
                taken.add(other)

    def _left(self, new: Ints, old: Ints) -> tuple[np.ndarray, np.ndarray]:
        """Says which rows of each side have no partner yet."""
        paired = self.edited | self.sure
        return ~is_among(new, list(paired)), ~is_among(old, list(paired.values()))


def _at_an_end(new: Ints, stored: Ints) -> bool:
    """Says whether the file begins or ends with all of these stored rows."""
    size = len(stored)
    return size > 0 and any(np.array_equal(end, stored) for end in (new[:size], new[-size:]))


def _words(turns: Sequence[Turn]) -> tuple:
    return tuple(turn.heard for turn in turns)


def _with_labels(turns: Sequence[Turn]) -> tuple:
    return tuple((turn.heard, turn.intent) for turn in turns)
