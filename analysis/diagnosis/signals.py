"""Scores each sample's intents from the labels of other samples, as signals for `analysis.diagnosis.suspects`.

No score has seen the sample's own label, and nothing from the test split bears on another split.
"""

from collections.abc import Callable

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

from analysis.diagnosis.neighbours import Nearest
from gisnn.data.corpus import NO_LABEL, TEST, Corpus
from gisnn.linear.features import sources
from gisnn.text.keys import Bools, Floats, Ints

_STRONGEST = 4  # the mean of this power is near the largest
_PRIOR_USES = 8  # an n-gram counts as seen this often more, among the intents as they are used
_RIDGE_FITS = 40  # folds times intents
_RIDGE_STEPS = 20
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
    if (folds := _RIDGE_FITS // size) < _RIDGE_FOLDS:
        return []
    history = sum(
        sparse.diags(share * (corpus.position[rows] >= back)) @ grams[corpus.text[np.maximum(rows - back, 0)]]
        for back, share in ((1, 1.0), (2, 0.7))
    )
    features = sparse.hstack([grams[corpus.text[rows]], 0.45 * normalize(history)], "csr", np.float32)
    features = features[:, features.getnnz(0) > 1]
    fold = np.where(tested, folds + corpus.dialogue[rows] % (folds // 2), corpus.dialogue[rows] % folds)
    models = np.arange(folds + folds // 2)  # the later ones judge the test split, and may learn from the rest of it
    taught = (fold[:, None] != models) & (label != NO_LABEL)[:, None] & (~tested[:, None] | (models >= folds))
    wanted = np.eye(size, dtype=np.float32)[label][:, None, int(size == 2) :]  # of two intents, one mirrors the other
    scores = 4 * _ridge(features, wanted, taught[..., None].astype(np.float32))[np.arange(len(rows)), fold]
    return [np.column_stack([np.full(len(rows), 2, np.float32), scores]) if size == 2 else scores]


def _ridge(features: sparse.csr_matrix, wanted: Floats, taught: Floats) -> Floats:
    """Gives [samples, models, targets] from ridge regressions that each learn the samples which `taught` marks.

    Conjugate gradients solve them all at once, which takes a fraction of the time of one fit after another.
    """
    transposed = features.T.tocsr()

    def answers(duals: Floats) -> Floats:
        return (features @ (transposed @ duals.reshape(len(duals), -1))).reshape(duals.shape)

    usual = (wanted * taught).sum(0) / taught.sum(0).clip(1)
    rest = step = (wanted - usual) * taught
    found, left = np.zeros_like(rest), (rest**2).sum(0)
    for _ in range(_RIDGE_STEPS):
        answered = answers(step)
        moved = answered * taught + step
        rate = left / (step * moved).sum(0).clip(1e-12)
        found, rest = found + rate * answered, rest - rate * moved
        left, before = (rest**2).sum(0), left
        step = rest + left / before.clip(1e-12) * step
    return found + usual
