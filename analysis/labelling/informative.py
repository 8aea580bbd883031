"""Chooses the samples whose labels will teach a model most."""

from collections.abc import Sequence

import numpy as np

from gisnn.text.keys import Floats
from gisnn.text.vocabulary import tfidf

CANDIDATES = 1000
"""The choice is among this many of the least confident samples."""

_SHARPNESS, _TYPICAL_WEIGHT = 3, 0.5  # for an encoder's vectors; chosen on validation splits


def informative(
    confidence: Sequence[float | None], texts: Sequence[str], count: int, vectors: Floats | None = None
) -> list[int]:
    """Gives the places of `count` candidates, the best first. A confidence is None where no model has scored.

    A sample is worth its own doubt, times the doubt of the candidates that it resembles, since its label informs
    those too. Each pick then discounts the samples like it, so that the picks are varied.
    An encoder's `vectors` of the texts tell their likeness better than their characters do. A missing one is zero.
    """
    doubt = np.array([1 if sure is None else 1.001 - sure for sure in confidence], np.float32)
    grams = tfidf(texts, ("tokens",))
    likeness, weight = np.minimum((grams @ grams.T).toarray(), 1), 1.0
    if vectors is not None and (known := vectors.any(1)).sum() > 1:
        centred = vectors[known] - vectors[known].mean(0)  # Any two of an encoder's vectors have much in common.
        centred /= np.linalg.norm(centred, axis=1, keepdims=True).clip(1e-6)
        both, weight = np.ix_(known, known), _TYPICAL_WEIGHT
        likeness[both] = np.maximum((centred @ centred.T).clip(0, 1) ** _SHARPNESS, likeness[both] > 0.999)
    worth, covered, picks = doubt * (likeness**2 @ doubt) ** weight, np.zeros_like(doubt), []
    for _ in range(min(count, len(texts))):
        picks.append(pick := int(np.argmax(worth * (1.001 - covered))))
        worth[pick], covered = -1, np.maximum(covered, likeness[pick])
    return picks
