"""Finds the cores of groups: wordings that are near one another, and far from those that have an intent."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform
from sklearn.preprocessing import normalize

from analysis.discovery.samples import Samples
from gisnn.text.keys import Floats, Ints

LEAST_NOVELTY = 0.5
"""A wording is novel where settled ones are at most half as common as usual."""

_MOST_SEEDS = 2_500
_LEAST_LINK = 0.27  # the mean overlap of where two cores lead, at which they become one
_STAY = 0.4  # beside a neighbour's squared likeness
_PRIOR = 0.02  # the weight of each sort that is assumed around every wording


@dataclass(frozen=True)
class Walk:
    """A Walk goes from wording to wording, most likely to close and mutual neighbours, and never to a test sample."""

    steps: sparse.csr_matrix  # [wordings, wordings] the chance of each step
    back: Floats  # [wordings] the chance that two steps end at the very sample that they began at

    @classmethod
    def of(cls, graph: sparse.csr_matrix, samples: Samples) -> Self:
        close = graph.power(2)
        inward = close[: samples.compared].T.tocsr()
        inward.resize(graph.shape)
        steps = normalize(close + inward + _STAY * sparse.identity(graph.shape[0], np.float32), "l1").tocsr()
        return cls(steps, np.asarray(steps.multiply(steps.T).sum(1)).ravel() / samples.uses.sum(1).clip(min=1))

    def around(self, weights: Floats) -> Floats:
        """Averages the weights two steps from each wording. A sample's own is left out, so its label has no say."""
        return (self.steps @ (self.steps @ weights.astype(np.float32)) - self.back * weights).clip(min=0)

    def novelty(self, sought: Floats, settled: Floats) -> Floats:
        """Gives nearly 1 where no `settled` weight is around, and 0 where it has at least its usual share."""
        if not settled.any():
            return np.ones(len(sought))
        prior = _PRIOR / (sought.sum() + settled.sum())
        mine, theirs = (self.around(weights) / weights.sum() + prior for weights in (sought, settled))
        return (1 - theirs / mine).clip(min=0)

    def cores(self, sought: Floats, novelty: Floats) -> list[Ints]:
        """Clusters the novel wordings by where two steps lead from them, and gives the heaviest cores first."""
        seeds = np.flatnonzero((sought > 0) & (novelty >= LEAST_NOVELTY))
        if len(seeds) > _MOST_SEEDS:
            chance = sought[seeds] ** 2 * novelty[seeds] ** 4
            drawn = np.random.default_rng(0).choice(seeds, _MOST_SEEDS, replace=False, p=chance / chance.sum())
            seeds = np.sort(drawn)
        if len(seeds) < 2:
            return [seeds] if len(seeds) else []
        reach = normalize((self.steps[seeds] @ self.steps).sqrt())
        distance = squareform((1 - (reach @ reach.T).toarray()).clip(min=0), checks=False)
        core = fcluster(linkage(distance, "average"), 1 - _LEAST_LINK, "distance") - 1
        weights = np.bincount(core, sought[seeds] * novelty[seeds])
        return [seeds[core == at] for at in np.argsort(-weights, kind="stable")]
