"""Chooses the samples whose labels will teach a model most."""

from collections.abc import Sequence

import numpy as np

from gisnn.text.vocabulary import tfidf

CANDIDATES = 1000
"""The choice is among this many of the least confident samples."""


def informative(confidence: Sequence[float | None], texts: Sequence[str], count: int) -> list[int]:
    """Gives the places of `count` candidates, the best first. A confidence is None where no model has scored.

    A sample is worth its own doubt, times the doubt of the candidates that it resembles, since its label informs
    those too. Each pick then discounts the samples like it, so that the picks are varied.
    """
    doubt = np.array([1 if sure is None else 1.001 - sure for sure in confidence], np.float32)
    vectors = tfidf(texts, ("tokens",))
    likeness = np.minimum((vectors @ vectors.T).toarray(), 1)
    worth, covered, picks = doubt * (likeness**2 @ doubt), np.zeros_like(doubt), []
    for _ in range(min(count, len(texts))):
        picks.append(pick := int(np.argmax(worth * (1.001 - covered))))
        worth[pick], covered = -1, np.maximum(covered, likeness[pick])
    return picks
