"""Fits the n-gram path's weights, and scores samples with them."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from gisnn.linear.features import SOURCES
from gisnn.text.keys import Bools, Floats, Ints

_NEVER = -3.0  # the score of an intent that had no sample, far below the margin of -1


@dataclass(frozen=True)
class Weights:
    """Weights are those of one fitted linear model."""

    weight: Floats  # [n-grams, SOURCES, intents]
    bias: Floats  # [intents]
    seen: Bools  # [n-grams] whether any sample that it learned from had the n-gram

    def text_scores(self, bags: sparse.csr_matrix) -> Floats:
        """Gives [texts, SOURCES, intents]: what each text adds to each intent as each source, at a share of 1.

        N-grams that the model never saw are dropped before a text is scaled to unit length, as they are for new text.
        """
        lengths = np.sqrt(bags.power(2) @ self.seen.astype(np.float32)).clip(min=1e-6)
        scores = bags @ self.weight.reshape(len(self.weight), -1) / lengths[:, None]
        return scores.reshape(len(lengths), *self.weight.shape[1:])

    def paths(self, bags: sparse.csr_matrix, sources: Sequence[sparse.csr_matrix]) -> Floats:
        """Gives scores [samples, intents, 2] from the current turn and from the history. See `features.sources`."""
        scores = self.text_scores(bags)
        current, *history = (source @ scores[:, at] for at, source in enumerate(sources))
        return np.stack([current + self.bias, sum(history)], -1)


def fit(matrix: sparse.csr_matrix, labels: Ints, intents: int, *, seed: int = 0) -> Weights:
    """Fits a support vector machine for each intent, to a `features.sample_matrix` with two intents or more."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.svm import LinearSVC

    machine = LinearSVC(C=0.8, tol=0.05, dual=True, max_iter=100, random_state=seed)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        machine.fit(matrix, labels)
    signs = np.array([[-0.5], [0.5]]) if len(machine.classes_) == 2 else 1  # two intents share one machine
    weight, bias = np.zeros((intents, matrix.shape[1]), np.float32), np.full(intents, _NEVER, np.float32)
    weight[machine.classes_] = signs * machine.coef_
    bias[machine.classes_] = (signs * machine.intercept_[:, None]).ravel()
    seen = matrix.getnnz(0).reshape(SOURCES, -1).any(0)
    return Weights(np.ascontiguousarray(weight.reshape(intents, SOURCES, -1).T), bias, seen)
