"""Brings an encoder's vectors to bear on nearest samples, wrong labels and the map.

A text's meaning here is its vector, centred and cut down to the directions in which the dataset's texts differ most.
A text that has no vector has zeros.
"""

import numpy as np
from sklearn.preprocessing import normalize

from gisnn.data.corpus import NO_LABEL, TEST, Corpus
from gisnn.linear.features import sources
from gisnn.text.keys import Floats, Ints

_DIRECTIONS, _TEXTS_FOR_DIRECTIONS = 128, 10_000
_FOLDS = 20


def meanings_of(vectors: Floats) -> Floats:
    """Gives a unit vector for each of the encoder's, with the main direction first."""
    known = np.asarray(vectors.any(1))
    centred = (vectors - vectors[known].mean(0)) * np.expand_dims(known, 1)
    some = centred[:: len(centred) // _TEXTS_FOR_DIRECTIONS + 1]
    return normalize(centred @ np.linalg.eigh(some.T @ some)[1][:, : -_DIRECTIONS - 1 : -1].copy())


def blend(alike: Floats, meanings: Floats, others: Floats) -> None:
    """Averages the likeness of the words in `alike` with that of the meanings, where both texts have one."""
    meant = (meanings @ others.T).clip(0, 1)
    lines, columns = ~meanings.any(1), ~others.any(1)
    meant[lines], meant[:, columns] = alike[lines], alike[:, columns]
    alike += meant
    alike /= 2


def meaning_scores(corpus: Corpus, rows: Ints, meanings: Floats) -> Floats:
    """Gives out-of-fold scores [samples, intents] of a least-squares model. No test label bears on another split."""
    current, *history = (source @ meanings for source in sources(corpus, rows))
    features = np.column_stack([current, sum(history), np.ones(len(rows), np.float32)])
    label, tested, fold = corpus.label[rows], corpus.split[rows] == TEST, corpus.dialogue[rows] % _FOLDS
    both = np.hstack([features, np.eye(len(corpus.intents), dtype=np.float32)[label]]) * (label != NO_LABEL)[:, None]
    scores, width = np.zeros((len(rows), len(corpus.intents)), np.float32), features.shape[1]
    total = np.eye(width, both.shape[1])
    for asked in (~tested, tested):
        folds = [asked & (fold == at) for at in range(_FOLDS)]
        products = [both[held, :width].T @ both[held] for held in folds]
        total = total + sum(products)
        for held, own in zip(folds, products, strict=True):
            others = total - own
            scores[held] = 4 * features[held] @ np.linalg.solve(others[:, :width], others[:, width:])
    return scores
