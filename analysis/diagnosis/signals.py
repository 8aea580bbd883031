"""Scores each sample's intents from the labels of other samples, as signals for `analysis.diagnosis.suspects`.

No score has seen the sample's own label, and nothing from the test split bears on another split.
"""

from collections.abc import Callable

import numpy as np
from scipy import sparse
from sklearn.linear_model import Ridge
from sklearn.preprocessing import normalize

from analysis.diagnosis.neighbours import Nearest
from gisnn.data.corpus import NO_LABEL, TEST, Corpus
from gisnn.linear.features import sources
from gisnn.text.keys import Bools, Floats, Ints

_STRONGEST = 4  # the mean of this power is near the largest
_PRIOR_USES = 8  # an n-gram counts as seen this often more, among the intents as they are used
_RIDGE_FITS = 40  # folds times intents
_RIDGE_FOLDS = 10  # with fewer, it adds nothing to the linear models


def label_votes(corpus: Corpus, rows: Ints, voters: Nearest, twins: Ints) -> list[Floats]:
    """Gives scores [samples, intents] from the labels of its neighbours, its duplicates and the turns beside it."""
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


def gram_votes(corpus: Corpus, rows: Ints, grams: sparse.csr_matrix) -> list[Floats]:
    """Gives scores from the labels of the other samples that have each n-gram, as naive Bayes does.

    They are the weighted sum over the turn's n-grams, their mean, about the strongest of them, and the sum over the
    history's. Counts can leave out a sample's own label exactly. `grams` has a vector for each of `corpus.texts`.
    """
    current, *history = sources(corpus, rows)
    said, before = current @ grams, sum(history) @ grams
    shared = said.sign() @ sparse.diags((said[corpus.split[rows] != TEST].getnnz(0) > 1).astype(np.float32))
    evenly = normalize(shared, "l1")
    label, tested, size = corpus.label[rows], corpus.split[rows] == TEST, len(corpus.intents)
    return [
        _lifts(said, label, tested, size, np.log),
        _lifts(evenly, label, tested, size, np.log),
        np.log(_lifts(evenly, label, tested, size, lambda lift: lift**_STRONGEST) + 1e-3) / _STRONGEST,
        _lifts(before, label, tested, size, np.log),
    ]


def _lifts(
    weights: sparse.csr_matrix, label: Ints, tested: Bools, size: int, shape: Callable[[Floats], Floats]
) -> Floats:
    """Sums a `shape` of each n-gram's lift: how many times its usual share an intent has among the others with it."""
    own, present = np.eye(size + 1, size, dtype=np.float32)[label], weights.sign().T
    scores = np.zeros_like(own)
    for asked, counted in ((~tested, own * ~tested[:, None]), (tested, own)):
        usual, counts = (counted.sum(0) + 1) / (counted.sum() + size), present @ counted
        uses = (counts.sum(1) - 1).clip(0) + _PRIOR_USES
        part, given = weights[asked], label[asked]
        scored = part @ shape((counts / usual + _PRIOR_USES) / uses[:, None])
        sample, known = np.repeat(np.arange(len(given)), np.diff(part.indptr)), np.flatnonzero(given != NO_LABEL)
        others = (counts[part.indices, given[sample]] - 1).clip(0) / usual[given[sample]]
        without = part.data * shape((others + _PRIOR_USES) / uses[part.indices])
        scored[known, given[known]] = np.bincount(sample, without, len(given))[known]
        scores[asked] = scored
    return scores


def ridge_scores(corpus: Corpus, rows: Ints, grams: sparse.csr_matrix) -> list[Floats]:
    """Gives out-of-fold scores of a least-squares model, if there are few intents. `grams` are as for `gram_votes`.

    It is so cheap that it can have many folds, and so see nearly all the labels; and noise moves it little.
    """
    size, label, tested = len(corpus.intents), corpus.label[rows], corpus.split[rows] == TEST
    scores, folds = np.zeros((len(rows), size), np.float32), _RIDGE_FITS // size
    if folds < _RIDGE_FOLDS:
        return []
    history = sum(
        sparse.diags(share * (corpus.position[rows] >= back)) @ grams[corpus.text[np.maximum(rows - back, 0)]]
        for back, share in ((1, 1.0), (2, 0.7))
    )
    features = sparse.hstack([grams[corpus.text[rows]], 0.45 * normalize(history)], "csr", np.float32)
    features = features[:, features.getnnz(0) > 1]
    wanted = np.eye(size, dtype=np.float32)[label][:, int(size == 2) :]  # of two intents, one mirrors the other
    for asked, allowed, count in ((~tested, ~tested, folds), (tested, True, folds // 2)):
        for fold in range(count):
            held = asked & (corpus.dialogue[rows] % count == fold)
            taught = allowed & ~held & (label != NO_LABEL)
            if held.any() and taught.any() and features.shape[1]:
                model = Ridge(1.0, solver="sparse_cg", tol=3e-3).fit(features[taught], wanted[taught])
                scores[held, int(size == 2) :] = 4 * model.predict(features[held]).reshape(held.sum(), -1)
    return [scores - np.array([-2, 0] if size == 2 else 0, np.float32)]
