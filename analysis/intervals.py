"""How far a score, or a difference between two, can be trusted."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import erfc, sqrt

import numpy as np
from numpy.typing import ArrayLike

_Z = 1.959964
_EXACT_UP_TO = 3000


def paired_interval(first: ArrayLike, second: ArrayLike) -> tuple[float, float | None]:
    """The mean of `first - second` over splits, and the half-width of its 95% t interval (None for one split).

    Random splits share samples, so the true interval is somewhat wider than this.
    """
    from scipy import stats

    differences = np.subtract(first, second)
    count = len(differences)
    half = stats.t.ppf(0.975, count - 1) * differences.std(ddof=1) / np.sqrt(count) if count > 1 else None
    return float(differences.mean()), None if half is None else float(half)


def wilson(hits: float, trials: float) -> tuple[float, float]:
    """The 95% Wilson interval of a share. With no trials it is all of 0 to 1."""
    centre, total = hits + _Z**2 / 2, trials + _Z**2
    half = _Z * sqrt(hits * (trials - hits) / max(trials, 1) + _Z**2 / 4)
    return max((centre - half) / total, 0.0), min((centre + half) / total, 1.0)


def f1_interval(hits: int, misses: int) -> tuple[float, float]:
    """`misses` are false positives and false negatives. F1 rises with hits / (hits + misses), which is a share."""
    low, high = (2 * share / (1 + share) for share in wilson(hits, hits + misses))
    return low, high


@dataclass(frozen=True)
class Difference:
    change: float  # in accuracy
    half_width: float  # of its 95% interval
    p: float


def paired_test(gains: Mapping[int, int], samples: int) -> Difference:
    """Whether two models differ. `gains` counts dialogues by their samples fixed less their samples broken.

    The turns of a dialogue succeed and fail together, so the test flips the signs of whole dialogues. It is exact
    up to a few thousand changed samples, and with one sample a dialogue it is McNemar's.
    """
    total = sum(gain * count for gain, count in gains.items())
    spread = sqrt(sum(gain**2 * count for gain, count in gains.items()))
    moved = sum(abs(gain) * count for gain, count in gains.items())
    if moved > _EXACT_UP_TO:
        p = erfc(abs(total) / spread / sqrt(2))
    else:
        chances = np.zeros(moved + 1)  # that the dialogues which count as gains add up to each number
        chances[0] = 1
        for gain, count in gains.items():
            for _ in range(count * bool(gain)):
                chances = (chances + np.roll(chances, abs(gain))) / 2
        p = min(2 * float(chances[: (moved - abs(total)) // 2 + 1].sum()), 1.0)
    return Difference(total / max(samples, 1), _Z * spread / max(samples, 1), p)
