"""Says how far a score, or a difference between two, can be trusted."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import erfc, floor, sqrt

import numpy as np
from numpy.typing import ArrayLike

_Z, _LEVEL = 1.959964, 0.05
_EXACT_UP_TO = 3000


def paired_interval(first: ArrayLike, second: ArrayLike) -> tuple[float, float | None]:
    """Gives the mean of `first - second` over splits, and the half-width of its 95% t interval (None for one).

    Random splits share samples, so the true interval is somewhat wider than this.
    """
    from scipy import stats

    differences = np.subtract(first, second)
    count = len(differences)
    half = stats.t.ppf(0.975, count - 1) * differences.std(ddof=1) / np.sqrt(count) if count > 1 else None
    return float(differences.mean()), None if half is None else float(half)


def wilson(hits: float, trials: float) -> tuple[float, float]:
    """Gives the 95% Wilson interval of a share. With no trials it is all of 0 to 1."""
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
    half_width: float  # the largest change, either way, that the test would put down to chance
    p: float

    @property
    def significant(self) -> bool:
        """Is true at the 5% level, which is exactly when the change exceeds `half_width`."""
        return self.p < _LEVEL

    @property
    def p_text(self) -> str:
        """Gives the p-value in print. It is rounded down, so that it stays on its side of 0.05."""
        return "p < 0.001" if self.p < 0.001 else f"p = {floor(self.p * 1000 + 1e-9) / 1000:.3f}"


def paired_test(gains: Mapping[int, int], samples: int) -> Difference:
    """Tests whether two models differ. `gains` counts dialogues by their samples fixed less their samples broken.

    The turns of a dialogue succeed and fail together, so the test flips the signs of whole dialogues. It is exact
    up to a few thousand changed samples, and with one sample a dialogue it is McNemar's.
    """
    total = sum(gain * count for gain, count in gains.items())
    spread = sqrt(sum(gain**2 * count for gain, count in gains.items()))
    moved = sum(abs(gain) * count for gain, count in gains.items())
    if moved > _EXACT_UP_TO:
        p, margin = erfc(abs(total) / spread / sqrt(2)), _Z * spread
    else:
        chances = np.zeros(moved + 1)  # that the dialogues which count as gains add up to each number
        chances[0] = 1
        for gain, count in gains.items():
            for _ in range(count * bool(gain)):
                chances = (chances + np.roll(chances, abs(gain))) / 2
        tails = 2 * chances.cumsum()  # the p-values of the totals moved, moved - 2, moved - 4…
        p, margin = min(float(tails[(moved - abs(total)) // 2]), 1.0), moved - 2 * int(np.argmax(tails >= _LEVEL))
    return Difference(total / max(samples, 1), margin / max(samples, 1), p)
