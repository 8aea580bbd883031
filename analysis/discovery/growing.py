"""Grows cores into groups, with a small classifier for each, and joins those that are parts of one intent."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import inv

from analysis.discovery.space import Space
from gisnn.text.keys import Floats, Ints

_MOST_MEMBERS, _NEAR, _FAR = 150, 200, 50
_RIDGE = 1.0
_LEAST_SCORE = 0.2
_SURE = 0.5
_COST = 2.0
_JOIN = 0.5
_ROUNDS = 2


@dataclass(frozen=True)
class Grown:
    """Grown is a group of wordings."""

    scores: Floats  # [wordings] about 1 for a typical member, and 0 for a wording that is unlike them
    least: float  # the score at which the group ends
    members: Ints

    @property
    def reach(self) -> Ints:
        return np.flatnonzero(self.scores >= self.least)


def grow(space: Space, cores: list[Ints], sought: Floats, settled: Floats) -> list[Grown]:
    """Takes the cores in order. `sought` and `settled` give each wording's weight for a group and against it."""
    groups: list[Grown] = []
    taken = np.zeros(len(space), bool)
    for core in cores:
        if np.average(taken[core], weights=sought[core]) >= _JOIN:
            continue
        members = core[~taken[core]]
        for _ in range(_ROUNDS):
            group = _grown(space, members, sought, settled, taken)
            members = group.members[~taken[group.members]]
            if not len(members):
                break
        else:
            groups.append(group)
            taken[members] = True
    if not groups:
        return []
    best = np.argmax([np.where(one.scores >= one.least, one.scores, -1) for one in groups], 0)
    return [Grown(one.scores, one.least, one.members[best[one.members] == at]) for at, one in enumerate(groups)]


def _grown(space: Space, members: Ints, sought: Floats, settled: Floats, taken: np.ndarray) -> Grown:
    random = np.random.default_rng(0)
    against = settled > sought if settled.any() else sought > 0
    against |= taken
    against[members] = False
    others = np.flatnonzero(against)
    members = members[np.argsort(-sought[members] * random.random(len(members)))[:_MOST_MEMBERS]]
    alike = space.scores(members, sought[members])[others]
    near = others[np.argsort(-alike, kind="stable")[:_NEAR]] if settled.any() else others[:0]
    others = np.union1d(near, random.permutation(others)[: _FAR + _NEAR - len(near)])
    taught, target = np.append(members, others), np.append(np.ones(len(members)), np.zeros(len(others)))
    known = space[taught]
    inverse = inv(known.likeness(known) + _RIDGE * np.eye(len(taught), dtype=np.float32), assume_a="pos")
    weights = inverse @ target
    scores = space.scores(taught, weights)
    left_out = target - weights / inverse.diagonal()
    own = 1 - 1 / np.maximum(sought[taught], 1)
    scores[taught] = left_out + own * target * (1 - left_out)
    scores /= max(np.average(scores[members], weights=sought[members]), 0.1)
    order = np.flatnonzero(scores >= _LEAST_SCORE)
    order = order[np.argsort(-scores[order], kind="stable")]
    ratio = sought.sum() / settled.sum() if settled.any() else 0
    gain = np.cumsum(sought[order] - _COST * ratio * settled[order])
    least = float(scores[order[gain.argmax()]]) if len(order) and gain.max() > 0 else np.inf
    return Grown(scores, least, np.flatnonzero((scores >= least) & (sought > 0)))
