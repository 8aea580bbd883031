"""Estimates how likely each label is to be wrong.

Several signals, none of which has seen the sample's own label, score each intent. A small model learns how
far to trust each, allowing that some labels are noise. Nothing from the test split bears on another split.
"""

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax
from sklearn.preprocessing import StandardScaler

from gisnn.data.corpus import NO_LABEL
from gisnn.text.keys import Floats, Ints

NOISE = 0.05
"""This share of labels is taken to be wrong before any evidence."""

_FITTED_CELLS = 400_000
_STIFFNESS = 5
_LEAST_SPREAD = 0.3  # a signal that varies less is not scaled up further


def model_signals(held_out: Floats, alone: Floats) -> list[Floats]:
    """Gives scores [samples, intents] from out-of-fold probabilities, with the history and without it."""
    return [np.log(held_out + 1e-4), np.log(alone + 1e-4)]


def beliefs(
    of_words: list[Floats], others: list[Floats], label: Ints, fitted: Ints, lengths: Ints, familiarity: Floats
) -> Floats:
    """Gives [samples, intents]: how likely each intent is the true one, with the sample's own label set aside.

    It is a softmax over the weighted signals, which is fitted to the labels at `fitted` and starts as the first
    signal. The weights of those `of_words` vary with the turn's length, since a short turn leaves more to its history.
    """
    facts = np.column_stack([np.log1p(lengths), familiarity])
    facts = np.column_stack([StandardScaler().fit(facts[fitted]).transform(facts), np.ones(len(label))])
    size, scores = of_words[0].shape[1], [*of_words, *others]
    fitted = np.random.default_rng(0).permutation(fitted)[: _FITTED_CELLS // size]
    stacked = np.stack([score[fitted] for score in scores], -1).astype(float)
    spread = (stacked - stacked.mean(1, keepdims=True)).std((0, 1)).clip(_LEAST_SPREAD)
    spread[0] = 1
    stacked /= spread
    stacked = np.dstack([stacked, stacked[..., : len(of_words)] * facts[fitted, :1, None]])
    weights, by_fact = _weights(stacked, facts[fitted], label[fitted])
    usual, by_length = weights[: len(scores)], np.append(weights[len(scores) :], np.zeros(len(others)))
    terms = zip(scores, usual / spread, by_length / spread, strict=True)
    return softmax(sum(score * (weight + slope * facts[:, :1]) for score, weight, slope in terms) + facts @ by_fact, 1)


def _weights(stacked: Floats, facts: Floats, label: Ints) -> tuple[Floats, Floats]:
    """Fits a weight for each signal of `stacked` [samples, intents, signals], and one for each fact and intent."""
    _, size, count = stacked.shape
    own, chance = np.eye(size)[label], NOISE * (np.bincount(label, minlength=size) / max(len(label), 1))[label]
    start, cells = np.eye(1, count + facts.shape[1] * size)[0], stacked.reshape(-1, count)

    def loss(weights: Floats) -> tuple[float, Floats]:
        believed = softmax((cells @ weights[:count]).reshape(-1, size) + facts @ weights[count:].reshape(-1, size), 1)
        clean = (1 - NOISE) * (believed * own).sum(1)
        pull, drift = (own - believed) * (clean / (clean + chance))[:, None], weights - start
        slope = np.append(pull.ravel() @ cells, facts.T @ pull)
        return _STIFFNESS * drift @ drift - np.log(clean + chance).sum(), 2 * _STIFFNESS * drift - slope

    weights = minimize(loss, start, jac=True, method="L-BFGS-B", tol=1e-7).x
    return weights[:count], weights[count:].reshape(-1, size)


def doubts(believed: Floats, label: Ints, taught: Ints) -> Floats:
    """Gives the chance that each label is wrong, NaN where there is none. `taught` counts training labels by intent.

    A wrong label is taken to fall on an intent as often as that is used. So an intent too rare to be learned is
    not doubted merely because no model predicts it.
    """
    usual, at = (taught + 0.01) / (taught + 0.01).sum(), np.arange(len(label))
    elsewhere = believed / (1 - usual)
    wrong = NOISE * usual[label] * (elsewhere.sum(1) - elsewhere[at, label])
    return np.where(label == NO_LABEL, np.nan, wrong / (wrong + (1 - NOISE) * believed[at, label] + 1e-300))
