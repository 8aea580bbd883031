"""Turns the answers that a trial changed into a forecast, with an interval that allows for the number of trials."""

from dataclasses import dataclass
from math import hypot, sqrt
from statistics import NormalDist

import numpy as np

from gisnn.text.keys import Bools, Ints

DIFFERENT = 3.0
"""This many standard errors apart, the validation split and the training split are taken to differ."""

TRANSFER = 0.3
"""This is the share of a trial's gain by which the gain of a run, whose model is another, may differ from it."""

_LEVEL = 0.05


@dataclass(frozen=True)
class Forecast:
    """A Forecast is a change in accuracy, so 0.01 is a point."""

    gain: float
    low: float
    high: float


def excess(values: Ints | Bools, first: Bools, second: Bools) -> float:
    """Says by how many standard errors the mean of the values is higher among the `first` rows than the `second`."""
    if not first.any() or not second.any():
        return 0.0
    spread = values[first | second].std() * sqrt(1 / first.sum() + 1 / second.sum())
    return float((values[first].mean() - values[second].mean()) / spread) if spread else 0.0


def judging(values: Ints | Bools, validation: Bools, training: Bools) -> Bools:
    """Marks the samples to judge by: all of them or, where the two splits differ, those of the validation split.

    A fault of the training split is in its out-of-fold samples too, so that they cannot show what mending it buys.
    """
    return validation if abs(excess(values, validation, training)) >= DIFFERENT else validation | training


def forecast(
    changes: Ints, dialogues: Ints, *, trials: int, draws: Ints | None = None, share: float = 1, scale: float = 1
) -> Forecast:
    """`changes` has 1 for each judged sample that was put right, -1 for each put wrong, and 0 for the others.

    The fix is that `share` of what was tried, and the run has `scale` times the errors that the trial began with.

    The best of several trials looks better than it is. So the gain is drawn toward zero, all the way if the best of
    that many useless trials would show as much; and the intervals of all the trials hold together at the 95% level.
    Where each fold drew other samples, `draws` has the folds. The real fix is one more draw, and may differ as much.
    """
    normal, net = NormalDist(), np.bincount(dialogues, changes)  # the turns of a dialogue succeed and fail together
    mean, error = (share * scale * total / len(changes) for total in (net.sum(), sqrt(net @ net + 1)))
    by_fold = [] if draws is None else [share * scale * changes[draws == own].mean() for own in np.unique(draws)]
    draw = sqrt(max(np.var(by_fold, ddof=1) - len(by_fold) * error**2, 0)) if len(by_fold) > 1 else 0
    luck = error * max(normal.inv_cdf(trials / (trials + 1)), 1)
    gain = mean * (1 - (luck / mean) ** 2) if abs(mean) > luck else 0
    half = hypot(
        error * normal.inv_cdf(1 - _LEVEL / 2 / trials), draw * normal.inv_cdf(1 - _LEVEL / 2), TRANSFER * gain / scale
    )
    gain = gain if gain > 0 or mean + half < 0 else 0  # the worst of several trials looks worse than it is, too
    return Forecast(*(round(float(value), 4) + 0.0 for value in (gain, max(mean - half, -1), min(mean + half, 1))))
