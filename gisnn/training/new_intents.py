"""Makes up samples for an intent that is newer than most of the labels, which therefore hold too few of it.

A few dozen real samples are told apart by their names and numbers as easily as by what they have in common. A made-up
sample has only the second, among the rare n-grams of some other sample, so the n-gram path has to go by that.
The network reads the real samples more often instead.
"""

from collections.abc import Mapping

import numpy as np
from scipy import sparse

from gisnn.text.keys import Bools, Ints
from gisnn.training.data import TrainingData

_LEAST_USES, _LEAST_SHARE = 2, 0.05  # of an n-gram's uses, those that make it common to an intent's samples
_RARE_USES = 10
_KEPT, _WEIGHT = 0.7, 0.7  # as if a part of the wording had changed, in a text twice as long
_LEAST_SQUARES = 0.02  # a sample with less in common than this is not copied


def lacking_by_label(data: TrainingData) -> dict[int, int]:
    intents = data.corpus.intents
    return {intents.index(name): count for name, count in data.shortfalls.items() if name in intents}


def repeated_rows(data: TrainingData) -> Ints:
    """Gives the new intents' samples again, as many as each lacks."""
    labels = data.corpus.label[data.rows]
    again = [np.resize(data.rows[labels == label], count) for label, count in lacking_by_label(data).items()]
    return np.concatenate([data.rows[:0], *again])


def with_made_up(
    matrix: sparse.csr_matrix, labels: Ints, shortfalls: Mapping[int, int], columns: int, seed: int
) -> tuple[sparse.csr_matrix, Ints]:
    """Adds to the features [samples, n-grams] as many rows for each label as `shortfalls` says.

    Only the first `columns` can count as common to an intent.
    """
    rng, uses = np.random.default_rng(seed), matrix.getnnz(0)
    parts, added = [matrix], [labels]
    for label, count in shortfalls.items():
        own = matrix[labels == label]
        shared = own.getnnz(0) >= np.maximum(_LEAST_USES, _LEAST_SHARE * uses)
        common = _only(own, shared & (np.arange(len(uses)) < columns))
        if not len(usable := np.flatnonzero(common.power(2).sum(1).A1 > _LEAST_SQUARES)):
            continue
        copies = common[rng.choice(usable, count)]
        copies.data *= _WEIGHT * (rng.random(len(copies.data)) < _KEPT)
        parts.append(copies + _only(matrix[rng.choice(np.flatnonzero(labels != label), count)], uses <= _RARE_USES))
        added.append(np.full(count, label))
    return sparse.vstack(parts, "csr"), np.concatenate(added)


def _only(matrix: sparse.csr_matrix, columns: Bools) -> sparse.csr_matrix:
    return matrix @ sparse.diags(columns.astype(np.float32))
