"""How likely each label is to be wrong.

Several witnesses, none of which has seen the sample's own label, speak for each intent. A small model learns how
far to trust each, allowing that some labels are noise. Nothing from the test split bears on another split.
"""

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

from analysis.neighbours import Nearest
from gisnn.corpus import NO_LABEL, TEST, Corpus
from gisnn.text.keys import Floats, Ints

NOISE = 0.05
"""The share of labels taken to be wrong before any evidence is heard."""

_FITTED_CELLS = 400_000


def witnesses(corpus: Corpus, rows: Ints, fair: Floats, alone: Floats, voters: Nearest, twins: Ints) -> list[Floats]:
    """Scores [samples, intents]. `fair` and `alone` are from models that never saw the sample, with and without
    its history; `twins` is from `twin_groups`."""
    size, label = len(corpus.intents), corpus.label[rows]
    found = [np.log(fair + 1e-4), np.log(alone + 1e-4)]
    for sharpness in (2, 8):
        votes = np.zeros_like(fair)
        np.add.at(votes, (np.arange(len(rows))[:, None], corpus.label[voters.rows]), voters.likeness**sharpness)
        found.append(np.log(votes + 0.3))

    # The same words after the same history, and the same words elsewhere in the dialogue.
    repeats = np.unique(corpus.dialogue[rows] * len(corpus.texts) + corpus.text[rows], return_inverse=True)[1]
    own = np.eye(size + 1, size, dtype=np.float32)[label]
    tested = (corpus.split[rows] == TEST)[:, None]
    for group in (twins, repeats):
        outside, everywhere = np.zeros((2, *fair.shape), np.float32)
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


def beliefs(scores: list[Floats], label: Ints, fitted: Ints) -> Floats:
    """[samples, intents]: how likely each intent is the true one, with the sample's own label set aside.

    The witnesses' weights are fitted on the labels at `fitted`.
    """
    size = scores[0].shape[1]
    fitted = np.random.default_rng(0).permutation(fitted)[: _FITTED_CELLS // size]
    heard, given = np.stack([score[fitted] for score in scores], -1).astype(float), label[fitted]
    at, chance = np.arange(len(given)), NOISE * (np.bincount(given, minlength=size) / max(len(given), 1))[given]
    start = np.eye(len(scores))[0]

    def loss(weights: Floats) -> tuple[float, Floats]:
        believed = softmax(heard @ weights, 1)
        clean = (1 - NOISE) * believed[at, given]
        pull = heard[at, given] - np.einsum("sc,scw->sw", believed, heard)
        drift = weights - start
        return drift @ drift * 5 - np.log(clean + chance).sum(), drift * 10 - (clean / (clean + chance)) @ pull

    weights = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=[(0, None)] * len(scores)).x
    return softmax(sum(weight * score.astype(float) for weight, score in zip(weights, scores, strict=True)), 1)


def doubts(believed: Floats, label: Ints, taught: Ints) -> Floats:
    """The chance that each label is wrong, NaN where there is none. `taught` counts training labels by intent.

    A wrong label is taken to fall on an intent as often as that is used. So an intent too rare to be learned is
    not doubted merely because no model predicts it.
    """
    usual, at = (taught + 0.01) / (taught + 0.01).sum(), np.arange(len(label))
    strays = believed / (1 - usual)
    wrong = NOISE * usual[label] * (strays.sum(1) - strays[at, label])
    return np.where(label == NO_LABEL, np.nan, wrong / (wrong + (1 - NOISE) * believed[at, label] + 1e-300))
