"""Joins the cores that are parts of one intent, and grows them into clusters with a small classifier for each."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from analysis.discovery.cores import Walk
from analysis.discovery.space import Space
from gisnn.text.keys import Bools, Floats, Ints

_MOST_MEMBERS, _NEAR, _FAR = 120, 100, 60
_RIDGE = 0.7
_JOIN = 0.8  # a core is part of another if that one's classifier scores it this high
_ROUNDS = 4
_LEAST_CORE = 3.0  # of weight, to begin a cluster
_CAUTION = 4.0


@dataclass(frozen=True)
class Cluster:
    """A Cluster holds the wordings that one classifier accepts."""

    scores: Floats  # [wordings] about 0.8 for a typical member, and 0 or less for a wording that is unlike them
    inside: Bools  # [wordings]
    tightness: float  # from 0 to 1, how well the other members tell that one is a member

    def joined(self, other: "Cluster") -> "Cluster":
        tightness = np.average([self.tightness, other.tightness], weights=[self.inside.sum(), other.inside.sum()])
        return Cluster(np.maximum(self.scores, other.scores), self.inside | other.inside, float(tightness))


@dataclass(frozen=True)
class Grower:
    """A Grower ends a cluster where the `sought` weight that it would gain no longer outweighs the `settled`."""

    space: Space
    walk: Walk
    sought: Floats  # [wordings]
    settled: Floats  # [wordings]
    novelty: Floats  # [wordings] from 0 to 1
    least: float  # the lowest score that a member may have

    def grow(self, cores: list[Ints], most: int, advance: Callable[[float], None]) -> list[Cluster]:
        """Takes the cores in order, and gives at most `most` clusters that share no wording.

        A wording's score adds what the classifier says, the cluster's share of the weight around it, and its novelty.
        """
        core_of = np.full(len(self.space), len(cores))
        for at, core in enumerate(cores):
            core_of[core] = at
        weights = np.bincount(core_of, self.sought, len(cores) + 1)
        waiting, fitted = np.arange(len(weights)) < len(cores), list[tuple[Floats, float, float]]()
        for at in np.flatnonzero(waiting & (weights >= _LEAST_CORE)).tolist():
            if not waiting[at] or len(fitted) == most:
                continue
            advance(len(fitted) / most)
            joining = own = np.arange(len(weights)) == at
            for _ in range(_ROUNDS):
                own, waiting = own | joining, waiting & ~joining
                scores, tightness = self._fitted(np.flatnonzero(own[core_of]))
                joining = waiting & (np.bincount(core_of, scores * self.sought, len(weights)) >= _JOIN * weights)
                if not joining.any():
                    break
            share = self.walk.around(self.sought * own[core_of]) / self._sought_around
            fitted.append((((scores + share + self.novelty - 1) / 2).astype(np.float32), tightness, weights[own].sum()))
        if not fitted:
            return []
        best = np.argmax([scores for scores, _, _ in fitted], 0)
        return [
            Cluster(scores, self._inside(scores, best == at, weight), tightness)
            for at, (scores, tightness, weight) in enumerate(fitted)
        ]

    @cached_property
    def _sought_around(self) -> Floats:
        return self.walk.around(self.sought) + 0.01

    def _inside(self, scores: Floats, allowed: Bools, weight: float) -> Bools:
        """Is stricter for a core of little `weight`, whose edge may more easily lack settled wordings by chance."""
        weighed = (self.sought > 0) | (self.settled > 0)
        order = np.flatnonzero(allowed & weighed & (scores >= self.least))
        order = order[np.argsort(-scores[order], kind="stable")]
        gain = np.cumsum(self.sought[order] - (1 + _CAUTION / weight**0.5) * self.settled[order])
        if gain.max(initial=0) <= 0:
            return np.zeros(len(scores), bool)
        end = int(gain.argmax())  # The cluster ends halfway to the next wording, so that unseen ones have room too.
        return allowed & (scores >= (scores[order[end]] + np.append(scores[order], self.least)[end + 1]) / 2)

    def _fitted(self, members: Ints) -> tuple[Floats, float]:
        """Fits a ridge regression that tells the members from the nearest settled wordings, and from random ones.

        It gives each wording's score, scaled so that the members' mean is 1, and that mean before the scaling. A
        wording that it learned from is scored as if it had been left out, unless several dialogues have it.
        """
        space, sought, random = self.space, self.sought, np.random.default_rng(0)
        outside = (sought > 0) | (self.settled > 0)
        outside[members] = False
        members = members[np.argsort(-sought[members] * random.random(len(members)))[:_MOST_MEMBERS]]
        near = np.flatnonzero(outside & (self.settled > 0))
        if len(near) > _NEAR:
            near = near[np.argpartition(-space.scores(members, sought[members])[near], _NEAR)[:_NEAR]]
        far = random.choice(np.flatnonzero(outside), min(_FAR + _NEAR - len(near), outside.sum()), replace=False)
        taught = np.append(members, np.union1d(near, far))
        target = (np.arange(len(taught)) < len(members)).astype(np.float32)
        inverse = np.linalg.inv(space.likeness(taught) + _RIDGE * np.eye(len(taught), dtype=np.float32))
        weights = inverse @ target
        scores, left_out = space.scores(taught, weights), target - weights / inverse.diagonal()
        scores[taught] = left_out + target * (1 - left_out) * (1 - 1 / sought[taught].clip(min=1))
        tightness = float(np.average(scores[members], weights=sought[members]))
        return scores / max(tightness, 0.1), tightness
