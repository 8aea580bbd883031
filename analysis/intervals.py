"""How far a mean over a few splits can be trusted."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats


def paired_interval(first: ArrayLike, second: ArrayLike) -> tuple[float, float | None]:
    """The mean of `first - second` over splits, and the half-width of its 95% t interval (None for one split).

    Random splits share samples, so the true interval is somewhat wider than this.
    """
    differences = np.subtract(first, second)
    count = len(differences)
    half = stats.t.ppf(0.975, count - 1) * differences.std(ddof=1) / np.sqrt(count) if count > 1 else None
    return float(differences.mean()), None if half is None else float(half)
