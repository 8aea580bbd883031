"""Finds the cores of groups: wordings that are near one another, and far from those that have an intent."""

import numpy as np
from scipy import sparse
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform
from sklearn.preprocessing import normalize

from gisnn.text.keys import Floats, Ints

_STEPS = 2
_LEAST_NOVELTY = 0.5
_MOST_SEEDS = 2_500
_LEAST_LINK = 0.1
_SHARPNESS = 2


def walk_of(graph: sparse.csr_matrix) -> sparse.csr_matrix:
    """Gives the chance of a step from each wording to each other. Mutual and close neighbours are likelier."""
    close = graph.power(_SHARPNESS)
    return normalize(close + close.T + sparse.identity(graph.shape[0], np.float32), "l1").tocsr()


def find_cores(walk: sparse.csr_matrix, sought: Floats, settled: Floats) -> list[Ints]:
    """Clusters the `sought` wordings around which the `settled` are scarce. Both give each wording's weight."""
    around = np.column_stack([sought, settled])
    for _ in range(_STEPS):
        around = walk @ around
    ratio = settled.sum() / sought.sum()
    novelty = 1 - around[:, 1] / np.maximum(ratio * around[:, 0], 1e-9)
    seeds = np.flatnonzero((sought > 0) & (novelty >= _LEAST_NOVELTY))
    if len(seeds) > _MOST_SEEDS:
        chance = sought[seeds] ** 2 * novelty[seeds] ** 4
        seeds = np.sort(np.random.default_rng(0).choice(seeds, _MOST_SEEDS, replace=False, p=chance / chance.sum()))
    if len(seeds) < 2:
        return [seeds] if len(seeds) else []
    reach = normalize((walk[seeds] @ walk).sqrt())
    distance = (1 - (reach @ reach.T).toarray()).clip(min=0)
    core = fcluster(linkage(squareform(distance, checks=False), "average"), 1 - _LEAST_LINK, "distance")
    return [seeds[core == at] for at in np.unique(core)]
