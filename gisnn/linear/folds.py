"""Cross-validates the linear model, so that every sample gets an answer from models that never saw its dialogue."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from gisnn.data.corpus import NO_LABEL, TEST, TRAIN, Corpus
from gisnn.linear.features import Features, sources
from gisnn.linear.fitting import Weights, fit
from gisnn.text.keys import Bools, Floats, Ints

FOLDS = 5
NO_FOLD = -1
_USUAL_MIX = (3.0, 3.0)
_CALIBRATED_CELLS = 100_000


def deal_folds(corpus: Corpus, seed: int = 0, count: int = FOLDS) -> Ints:
    """Gives each row of the training split its dialogue's fold, and the others NO_FOLD.

    Dialogues are dealt in order, `count` at a time, so they keep their folds when more are added.
    """
    trained = corpus.split == TRAIN
    place = np.cumsum(trained & (corpus.position == 0)) - 1
    dealt = np.random.default_rng(seed).random((place[-1] // count + 2, count)).argsort(1).ravel()
    return np.where(trained, dealt[place], NO_FOLD)


@dataclass(frozen=True)
class OutOfFold:
    """An OutOfFold holds a model for each fold, and their answers about every sample of the corpus.

    A training sample is judged by the model that never saw its fold, and any other sample by the mean of all.
    """

    features: Features
    label: Ints  # of the corpus's rows, as the models learned them
    fold: Ints  # of the corpus's rows
    models: dict[int, Weights]  # by fold; one whose other folds hold a single intent has none

    @cached_property
    def rows(self) -> Ints:
        """Gives the corpus's samples. The answers have a row for each."""
        return np.flatnonzero(self.features.corpus.target)

    @cached_property
    def paths(self) -> Floats:
        """Gives scores [samples, intents, 2] from the current turn and from the history."""
        return self.paths_of(self.features.bags, sources(self.features.corpus, self.rows), self.fold[self.rows])

    @cached_property
    def judged(self) -> Bools:
        """Marks the samples that some model could judge. The others get even probabilities."""
        return np.isin(self.fold[self.rows], [*self.models, NO_FOLD] if self.models else [])

    @cached_property
    def mix(self) -> Floats:
        """Gives the two paths' weights, which are calibrated on these answers outside the test split."""
        return fitted_mix(self.paths[self.calibrating], self.label[self.rows[self.calibrating]], _USUAL_MIX)

    @cached_property
    def calibrating(self) -> Bools:
        """Marks the samples whose answers may be calibrated on: those judged and labelled, outside the test split."""
        return self.judged & (self.label[self.rows] != NO_LABEL) & (self.features.corpus.split[self.rows] != TEST)

    @cached_property
    def with_history(self) -> Floats:
        return self.probabilities(self.paths)

    @cached_property
    def alone(self) -> Floats:
        return self.probabilities(self.paths * np.array([1, 0], np.float32))

    def probabilities(self, paths: Floats) -> Floats:
        return softmax(paths @ self.mix, -1)

    def judges(self, fold: Ints) -> Iterator[tuple[Weights, Ints, Floats]]:
        """Yields each model, the places in `fold` that it judges, and its share in each of those answers."""
        for own, model in self.models.items():
            places = np.flatnonzero((fold == own) | (fold == NO_FOLD))
            yield model, places, np.where(fold[places] == own, 1, 1 / len(self.models)).astype(np.float32)

    def paths_of(self, bags: sparse.csr_matrix, weighed: list[sparse.csr_matrix], fold: Ints) -> Floats:
        """Scores any samples as if they were in these folds. `weighed` is their `features.sources` over `bags`."""
        paths = np.zeros((len(fold), len(self.features.corpus.intents), 2), np.float32)
        for model, places, share in self.judges(fold):
            paths[places] += share[:, None, None] * model.paths(bags, [source[places] for source in weighed])
        return paths

    def reworded(self, rows: Ints, texts: list[str], *, alone: bool = False) -> Floats:
        """Gives the probabilities if the samples at these rows, which may repeat, said these texts instead."""
        paths = self.paths[np.searchsorted(self.rows, rows)] * np.array([1, not alone], np.float32)
        if texts:
            each, none = sparse.eye(len(texts), format="csr", dtype=np.float32), sparse.csr_matrix((len(texts),) * 2)
            bags = self.features.encode(texts).matrix
            paths[..., 0] = self.paths_of(bags, [each, none, none], self.fold[rows])[..., 0]
        return self.probabilities(paths)


def cross_validate(
    features: Features, *, label: Ints | None = None, fold: Ints | None = None, seed: int = 0
) -> OutOfFold:
    """Fits a model without each fold of the training split. No label outside that split is learned.

    `label` and `fold` have an item for each row of the corpus, in place of its own labels and of `deal_folds`. A
    training sample with NO_LABEL is judged but not learned, and every model learns one with NO_FOLD.
    """
    corpus = features.corpus
    label = corpus.label if label is None else label
    fold = deal_folds(corpus, seed) if fold is None else fold
    taught = np.flatnonzero(corpus.target & (label != NO_LABEL) & (corpus.split == TRAIN))
    matrix, models = features.matrix(taught), {}
    for own in np.unique(fold[fold != NO_FOLD]).tolist():
        kept = fold[taught] != own
        if len(np.unique(label[taught[kept]])) > 1:
            models[own] = fit(matrix[kept], label[taught[kept]], len(corpus.intents), seed=seed)
    return OutOfFold(features, label, fold, models)


def fitted_mix(paths: Floats, label: Ints, usual: Sequence[float]) -> Floats:
    """Fits positive weights for scores [samples, intents, paths]. With few samples they stay near the `usual` ones."""
    step, origin = len(label) * paths.shape[1] // _CALIBRATED_CELLS + 1, np.log(usual)
    paths, label = paths[::step].astype(float), label[::step]
    own = paths[np.arange(len(label)), label]

    def loss(logs: Floats) -> tuple[float, Floats]:
        mix, drift = np.exp(logs), logs - origin
        believed = log_softmax(paths @ mix, 1)
        slope = (np.tensordot(np.exp(believed), paths) - own.sum(0)) * mix
        return 2 * drift @ drift - believed[np.arange(len(label)), label].sum(), 4 * drift + slope

    return np.exp(minimize(loss, origin, jac=True, method="L-BFGS-B").x).astype(np.float32)
