"""Scores predictions against labels."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

BINS = 15
"""The expected calibration error has this many bins of confidence, of equal width."""


@dataclass(frozen=True)
class Metrics:
    n: int
    accuracy: float
    macro_f1: float  # over the intents that have a labelled sample
    weighted_f1: float
    ece: float


def metrics(labels: ArrayLike, predicted: ArrayLike, confidence: ArrayLike, counts: ArrayLike = 1) -> Metrics:
    """Needs at least one sample. An item may stand for `counts` samples whose confidence lies in one bin."""
    truth, guess = np.unique(np.array([labels, predicted]), return_inverse=True)[1]
    sure, weight, right = np.asarray(confidence), np.broadcast_to(counts, len(truth)), truth == guess
    size, total = max(truth.max(), guess.max()) + 1, weight.sum()
    support = np.bincount(truth, weight, size)
    f1 = 2 * np.bincount(truth, weight * right, size) / (support + np.bincount(guess, weight, size))
    gaps = np.bincount(np.minimum(sure * BINS, BINS - 1).astype(int), weight * (right - sure))
    scores = (weight @ right / total, f1[support > 0].mean(), f1 @ support / total, np.abs(gaps).sum() / total)
    return Metrics(int(total), *map(float, scores))


def auroc(truth: ArrayLike, score: ArrayLike) -> float | None:
    """Gives the chance that a true item outscores a false one, ties counting half, or None without both kinds."""
    true, scores = np.asarray(truth, bool), np.asarray(score)
    if true.all() or not true.any():
        return None
    others = np.sort(scores[~true])
    below = np.searchsorted(others, scores[true], "left") + np.searchsorted(others, scores[true], "right")
    return float(below.mean() / 2 / len(others))
