"""Chooses the samples whose labels will teach a model most."""

from collections.abc import Sequence

import numpy as np

from gisnn.text.grams import find_grams
from gisnn.text.keys import Floats
from gisnn.text.tokens import tokenize

CANDIDATES = 1000
"""How many of the least confident samples to choose among."""


def informative(confidence: Sequence[float | None], texts: Sequence[str], count: int) -> list[int]:
    """The places of `count` candidates, the best first. A confidence is None where no model has scored the sample.

    A sample is worth its own doubt, times the doubt of the candidates that it resembles, since its label informs
    those too. Each pick then discounts the samples like it, so that the picks are varied.
    """
    doubt = np.array([1 if sure is None else 1.001 - sure for sure in confidence], np.float32)
    likeness = _likeness(texts)
    worth, covered, picks = doubt * (likeness**2 @ doubt), np.zeros_like(doubt), []
    for _ in range(min(count, len(texts))):
        picks.append(pick := int(np.argmax(worth * (1.001 - covered))))
        worth[pick], covered = -1, np.maximum(covered, likeness[pick])
    return picks


def _likeness(texts: Sequence[str]) -> Floats:
    """Cosines, from 0 to 1, between TF-IDF vectors of tokens and token pairs."""
    from scipy import sparse

    tokens = tokenize(texts)
    grams = find_grams(["tokens"], tokens, tokens.keys, [])
    ids = np.unique(grams.keys, return_inverse=True)[1]
    bags = sparse.csr_array((np.ones(len(ids), np.float32), (tokens.owner[grams.first], ids)))
    bags.data *= 1 + np.log((1 + len(texts)) / (1 + np.bincount(bags.indices)))[bags.indices]
    products = (bags @ bags.T).toarray()
    lengths = np.sqrt(products.diagonal())
    return np.minimum(products / lengths / lengths[:, None], 1)
