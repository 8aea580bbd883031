"""Draws a map on which samples that read alike, and get like answers, lie close."""

import numpy as np
from scipy import sparse
from sklearn.manifold import TSNE
from sklearn.neighbors import KNeighborsRegressor
from sklearn.preprocessing import minmax_scale, normalize
from sklearn.utils.extmath import randomized_svd

from gisnn.text.keys import Floats

_LANDMARKS = 2000
_DIMENSIONS = 48


def map_places(vectors: sparse.csr_matrix, probabilities: Floats, meanings: Floats | None = None) -> Floats:
    """Gives places [samples, 2] from 0 to 1. t-SNE places some samples, and the rest go beside the nearest of those."""
    rng = np.random.default_rng(0)
    shared = vectors[:, vectors.getnnz(0) > 1]
    if min(shared.shape) < 10:
        return rng.random((len(probabilities), 2))
    left, sizes, _ = randomized_svd(shared, min(_DIMENSIONS, *shared.shape), n_iter=3, random_state=0)
    words = normalize(left * sizes)
    if meanings is not None:
        words = normalize(np.hstack([words, normalize(meanings[:, :_DIMENSIONS])]))
    points = np.hstack([words, 0.7 * np.sqrt(probabilities)])
    distinct = np.unique(points.round(1), axis=0, return_index=True)[1]
    landmarks = points[rng.permutation(distinct)[:_LANDMARKS]]
    if len(landmarks) < 4:
        return rng.random((len(points), 2))
    tsne = TSNE(perplexity=min(30, (len(landmarks) - 1) / 3), max_iter=400, angle=0.8, random_state=0)
    nearest = KNeighborsRegressor(3, weights=lambda distance: 1 / (distance + 1e-3) ** 6)
    places = minmax_scale(nearest.fit(landmarks, tsne.fit_transform(landmarks)).predict(points))
    return (0.03 + 0.94 * places + rng.normal(0, 0.005, places.shape)).clip(0, 1)  # apart, so that each can be picked
