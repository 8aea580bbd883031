"""Tests whether a share differs between new samples and earlier ones, by enough to matter and by more than chance.

Samples are not independent, so the test deals out whole voices. A voice is a caller or, where the data names none, a
dialogue. Surplus copies of a dialogue are left out, and a long voice weighs no more than a few samples.
"""

from dataclasses import dataclass
from math import asin, exp, log, pi, sqrt
from typing import Self

import numpy as np

from gisnn.text.keys import Bools, Floats, Ints

LEVEL = 0.002
"""This bounds the chance of a false statement on intents, and that of one on shifts or on confidence."""

LEAST_VOICES = 20
"""A side with fewer voices is not compared."""

LEAST_EFFECT = 0.1
"""This is the least difference worth a sentence, as Cohen's h. It is 50% to 55%, 10% to 13.2%, or none to 0.25%."""

_FULL_WEIGHT = 4  # samples
_SPARE_COPIES = 2  # times as many as the other side leads one to expect


def effect(now: float, before: float) -> float:
    """Gives Cohen's h of two shares, which is positive for growth."""
    return 2 * (asin(sqrt(min(now, 1))) - asin(sqrt(min(before, 1))))


def needed_evidence(tests: int, level: float = LEVEL) -> float:
    """Gives the `Voices.evidence` that one of so many tests must reach, by Bonferroni's correction."""
    return log(max(tests, 1) / level)


def voices_of(new: Bools, dialogue: Ints, content: Ints, caller: Ints) -> Ints:
    """Gives each sample's voice, or -1 in a surplus copy. No voice is on both sides.

    `content` is the same for dialogues with the same words, and `caller` is -1 where it is not known. Counting each
    content once would be unfair: a common command collapses further on the larger side, and would seem to have grown
    on the smaller. So a side keeps as many copies as the other side makes plausible.
    """
    _, first, own = np.unique(dialogue * 2 + new, return_index=True, return_inverse=True)
    side, group = new[first].astype(np.int64), np.unique(content[first], return_inverse=True)[1]
    copies = np.bincount(group * 2 + side, minlength=2 * (group.max(initial=0) + 1)).reshape(-1, 2)
    sizes = np.maximum((copies > 0).sum(0), 1)
    allowed = np.maximum(_SPARE_COPIES * (copies[:, ::-1] + 0.5) * sizes / sizes[::-1], 1)
    order = np.argsort(group * 2 + side, kind="stable")
    rank = np.empty(len(order), np.int64)
    rank[order] = np.arange(len(order)) - (np.cumsum(copies) - copies.ravel())[(group * 2 + side)[order]]
    kept = rank + 1 <= allowed[group, side]
    voice = np.where(caller < 0, own, len(first) + caller * 2 + new)
    return np.where(kept[own], voice, -1)


@dataclass(frozen=True)
class Voices:
    """Voices are the independent units among the samples that take part in one comparison."""

    rows: Ints  # those samples
    voice: Ints  # [rows] from 0
    new: Bools  # [voices]
    size: Ints  # [voices] in samples

    @classmethod
    def among(cls, taking_part: Bools, voice: Ints, new: Bools) -> Self:
        """Each argument has an item for each sample, and `voice` is what `voices_of` gave."""
        rows = np.flatnonzero(taking_part & (voice >= 0))
        _, first, own, size = np.unique(voice[rows], return_index=True, return_inverse=True, return_counts=True)
        return cls(rows, own, new[rows[first]], size)

    @property
    def suffice(self) -> bool:
        return min(int(self.new.sum()), int((~self.new).sum())) >= LEAST_VOICES

    @property
    def weight(self) -> Floats:
        """Gives the weight of each of a voice's samples."""
        return np.minimum(_FULL_WEIGHT / self.size, 1)

    @property
    def new_share(self) -> float:
        """Gives the new side's share of the voices or of their weight, whichever leaves more room for chance."""
        shares = (self.new.mean(), np.average(self.new, weights=self.weight * self.size))
        return float(min(shares, key=lambda share: abs(share - 0.5)))

    def shares(self, hit: Bools) -> tuple[float, float]:
        """Gives the weighted share of hits among the new samples and among the earlier. `hit` is of all samples."""
        hits, sizes = self._weighed(hit)
        now, before = (float(hits[side].sum() / sizes[side].sum()) for side in (self.new, ~self.new))
        return now, before

    def evidence(self, hit: Bools, least_effect: float = LEAST_EFFECT) -> float:
        """Gives -log p for the difference in the share of hits, or 0 if it is too small to matter.

        p is the chance that voices dealt to the sides at random differ this far in this direction, by a saddlepoint
        approximation. Unlike a normal one, that holds for rare hits and far out in the tail. Dealing assumes that both
        sides vary alike. Where one varies more, as with longer dialogues, the evidence shrinks by that much.
        """
        now, before = self.shares(hit)
        if abs(effect(now, before)) < least_effect:
            return 0.0
        hits, sizes = self._weighed(hit)
        pooled, share = hits.sum() / sizes.sum(), self.new_share
        scores = (hits - sizes * pooled) * np.sign(now - before)
        own = sum(
            self._spread(hits[side], side) * pooled * (1 - pooled) * (sizes[~side].sum() / sizes.sum()) ** 2
            for side in (self.new, ~self.new)
        )
        return _tail(scores, scores[self.new].sum(), share) * min(share * (1 - share) * (scores @ scores) / own, 1)

    def _spread(self, hits: Floats, side: Bools) -> float:
        """Gives the variance of one side's weighted hits, in units of the variance of one sample.

        A side without hits, or without misses, cannot show how far they go together. If it is the smaller side, on
        which the test turns, they are taken to go together wholly.
        """
        weight, sizes = self.weight[side], (self.weight * self.size)[side]
        share = hits.sum() / sizes.sum()
        if min(share, 1 - share) > 1e-9:
            return float(((hits - share * sizes) ** 2).sum() / (share * (1 - share)))
        return float(sizes @ (sizes if side.mean() < 0.5 else weight))

    def _weighed(self, hit: Bools) -> tuple[Floats, Floats]:
        weight = self.weight
        return np.bincount(self.voice, hit[self.rows], len(self.size)) * weight, self.size * weight


def _tail(scores: Floats, total: float, share: float) -> float:
    """Gives -log of the chance that the scores add up to `total` or more, if each is taken with the chance `share`."""
    from scipy.optimize import minimize_scalar  # Overview imports this module, and must not wait for SciPy.

    values, counts = np.unique(scores, return_counts=True)

    def log_moments(tilt: float) -> Floats:
        return np.logaddexp(log(1 - share), log(share) + tilt * values)

    best = minimize_scalar(lambda tilt: counts @ log_moments(tilt) - tilt * total, bounds=(0, 30), method="bounded")
    taken = 1 - (1 - share) * np.exp(-log_moments(best.x))
    spread = sqrt(2 * pi * max(float(counts @ (values**2 * taken * (1 - taken))), 0))
    # The first term is Chernoff's bound. The second is Bahadur and Rao's correction, as for whole-numbered scores.
    return float(-best.fun + log(max(spread * (1 - exp(-best.x)), 1)))
