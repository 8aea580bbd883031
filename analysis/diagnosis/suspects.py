"""Estimates how likely each label is to be wrong.

Several signals, none of which has seen the sample's own label, score each intent. A small model learns how
far to trust each, allowing that some labels are noise. Nothing from the test split bears on another split.
"""

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import logit, softmax
from sklearn.linear_model import Ridge
from sklearn.preprocessing import StandardScaler, normalize

from analysis.diagnosis.neighbours import Nearest
from gisnn.data.corpus import NO_LABEL, TEST, Corpus
from gisnn.text.keys import Floats, Ints

NOISE = 0.05
"""This share of labels is taken to be wrong before any evidence."""

_FITTED_CELLS = 400_000
_STIFFNESS = 5
_RIDGE_FITS = 60  # folds times intents; with too many intents for three folds, that signal is zero


def model_signals(held_out: Floats, alone: Floats) -> list[Floats]:
    """Gives scores [samples, intents] from out-of-fold probabilities, with the history and without it."""
    return [np.log(held_out + 1e-4), np.log(alone + 1e-4)]


def signals(corpus: Corpus, rows: Ints, voters: Nearest, twins: Ints) -> list[Floats]:
    """Gives scores [samples, intents] from the labels of other samples."""
    size, label, found = len(corpus.intents), corpus.label[rows], []
    for sharpness in (2, 8):
        votes = np.zeros((len(rows), size), np.float32)
        np.add.at(votes, (np.arange(len(rows))[:, None], corpus.label[voters.rows]), voters.likeness**sharpness)
        found.append(np.log(votes + 0.3))

    # The same words after the same history, and the same words elsewhere in the dialogue.
    repeats = np.unique(corpus.dialogue[rows] * len(corpus.texts) + corpus.text[rows], return_inverse=True)[1]
    own = np.eye(size + 1, size, dtype=np.float32)[label]
    tested = (corpus.split[rows] == TEST)[:, None]
    for group in (twins, repeats):
        outside, everywhere = np.zeros((2, len(rows), size), np.float32)
        np.add.at(outside, group, own * ~tested)
        np.add.at(everywhere, group, own)
        found.append(np.log1p(np.where(tested, everywhere[group], outside[group]) - own))

    # The labels of the user's turns on either side.
    following = np.full(len(corpus.label), -1)
    asked = np.flatnonzero(~corpus.system & (corpus.previous >= 0))
    following[corpus.previous[asked]] = asked
    for beside in (corpus.previous[rows], following[rows]):
        theirs = np.where(beside >= 0, corpus.label[beside], NO_LABEL)
        counts = np.zeros((size + 1, size), np.float32)
        np.add.at(counts, theirs, own * ~tested)
        usual = (counts.sum(0) + 1) / (counts.sum() + size)
        lift = np.log((counts + 20 * usual) / usual)
        lift[NO_LABEL] = 0
        found.append(lift[theirs])
    return found


def ridge_scores(corpus: Corpus, rows: Ints, grams: sparse.csr_matrix) -> Floats:
    """Gives out-of-fold scores of a least-squares model. `grams` has a vector for each of `corpus.texts`.

    It is so cheap that it can have many folds, and so see nearly all the labels; and noise moves it little.
    """
    size, label, tested = len(corpus.intents), corpus.label[rows], corpus.split[rows] == TEST
    scores, folds = np.zeros((len(rows), size), np.float32), min(_RIDGE_FITS // size, 20)
    if folds < 3:
        return scores
    history = sum(
        sparse.diags(share * (corpus.position[rows] >= back)) @ grams[corpus.text[np.maximum(rows - back, 0)]]
        for back, share in ((1, 1.0), (2, 0.7))
    )
    features = sparse.hstack([grams[corpus.text[rows]], 0.45 * normalize(history)], "csr", np.float32)
    features = features[:, features.getnnz(0) > 1]
    wanted = np.eye(size, dtype=np.float32)[label][:, int(size == 2) :]  # of two intents, one mirrors the other
    for asked, allowed, count in ((~tested, ~tested, folds), (tested, True, max(folds // 2, 3))):
        for fold in range(count):
            held = asked & (corpus.dialogue[rows] % count == fold)
            taught = allowed & ~held & (label != NO_LABEL)
            if held.any() and taught.any() and features.shape[1]:
                model = Ridge(1.0, solver="sparse_cg", tol=3e-3).fit(features[taught], wanted[taught])
                scores[held, int(size == 2) :] = 4 * model.predict(features[held]).reshape(held.sum(), -1)
    return scores - np.array([-2, 0] if size == 2 else 0, np.float32)


def beliefs(scores: list[Floats], label: Ints, fitted: Ints, lengths: Ints, familiarity: Floats) -> Floats:
    """Gives [samples, intents]: how likely each intent is the true one, with the sample's own label set aside.

    The signals are weighed on the labels at `fitted`. The result is then calibrated, since it is worth less on
    some samples than on others: by its own strength, the turn's length, and how familiar the turn is.
    """
    joint = _weighed(scores, np.zeros((len(label), 0)), label, fitted, least=0).clip(1e-9, 1 - 1e-9)
    odds = np.log(joint / (1 - joint)) / 2 if joint.shape[1] == 2 else np.log(joint / joint.max(1, keepdims=True))
    facts = np.column_stack([np.log1p(lengths), logit(joint.max(1)), familiarity])
    facts = StandardScaler().fit(facts[fitted]).transform(facts)
    tempered = [odds, odds * facts[:, :1], odds * np.tanh(facts[:, 1:2])]
    return _weighed(tempered, np.column_stack([facts, np.ones(len(label))]), label, fitted, least=None)


def _weighed(scores: list[Floats], facts: Floats, label: Ints, fitted: Ints, least: float | None) -> Floats:
    """Fits a softmax over weighted `scores`, plus a weight for each fact and intent. It starts as the first score."""
    size, count = scores[0].shape[1], len(scores)
    fitted = np.random.default_rng(0).permutation(fitted)[: _FITTED_CELLS // size]
    stacked, given = np.stack([score[fitted] for score in scores], -1).astype(float), label[fitted]
    own, chance = np.eye(size)[given], NOISE * (np.bincount(given, minlength=size) / max(len(given), 1))[given]
    start = np.eye(1, count + facts.shape[1] * size)[0]

    def loss(weights: Floats) -> tuple[float, Floats]:
        believed = softmax(stacked @ weights[:count] + facts[fitted] @ weights[count:].reshape(-1, size), 1)
        clean = (1 - NOISE) * (believed * own).sum(1)
        pull, drift = (own - believed) * (clean / (clean + chance))[:, None], weights - start
        slope = np.append(np.tensordot(pull, stacked), facts[fitted].T @ pull)
        return _STIFFNESS * drift @ drift - np.log(clean + chance).sum(), 2 * _STIFFNESS * drift - slope

    weights = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=[(least, None)] * len(start)).x
    summed = sum(weight * score.astype(float) for weight, score in zip(weights, scores, strict=False))
    return softmax(summed + facts @ weights[count:].reshape(-1, size), 1)


def doubts(believed: Floats, label: Ints, taught: Ints) -> Floats:
    """Gives the chance that each label is wrong, NaN where there is none. `taught` counts training labels by intent.

    A wrong label is taken to fall on an intent as often as that is used. So an intent too rare to be learned is
    not doubted merely because no model predicts it.
    """
    usual, at = (taught + 0.01) / (taught + 0.01).sum(), np.arange(len(label))
    elsewhere = believed / (1 - usual)
    wrong = NOISE * usual[label] * (elsewhere.sum(1) - elsewhere[at, label])
    return np.where(label == NO_LABEL, np.nan, wrong / (wrong + (1 - NOISE) * believed[at, label] + 1e-300))
