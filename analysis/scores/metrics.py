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
    ece: float | None  # over the samples that have a confidence; None if none has


def metrics(labels: ArrayLike, predicted: ArrayLike, confidence: ArrayLike, counts: ArrayLike = 1) -> Metrics:
    """Needs at least one sample. An item may stand for `counts` samples whose confidence lies in one bin.

    A confidence is None or NaN where the model gave none.
    """
    truth, guess = np.unique(np.array([labels, predicted]), return_inverse=True)[1]
    sure, weight, right = np.asarray(confidence, float), np.broadcast_to(counts, len(truth)), truth == guess
    size, total = max(truth.max(), guess.max()) + 1, weight.sum()
    support = np.bincount(truth, weight, size)
    f1 = 2 * np.bincount(truth, weight * right, size) / (support + np.bincount(guess, weight, size))
    accuracy, macro, weighted = map(float, (weight @ right / total, f1[support > 0].mean(), f1 @ support / total))
    if not (said := ~np.isnan(sure)).any():
        return Metrics(int(total), accuracy, macro, weighted, None)
    gaps = np.bincount(np.minimum(sure[said] * BINS, BINS - 1).astype(int), (weight * (right - sure))[said])
    return Metrics(int(total), accuracy, macro, weighted, float(np.abs(gaps).sum() / weight[said].sum()))


def auroc(truth: ArrayLike, score: ArrayLike) -> float | None:
    """Gives the chance that a true item outscores a false one, ties counting half, or None without both kinds."""
    true, scores = np.asarray(truth, bool), np.asarray(score)
    if true.all() or not true.any():
        return None
    others = np.sort(scores[~true])
    below = np.searchsorted(others, scores[true], "left") + np.searchsorted(others, scores[true], "right")
    return float(below.mean() / 2 / len(others))
