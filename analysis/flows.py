"""How intents follow one another, and what the history is worth where they shift and where they stay."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gisnn.text.keys import Bools


@dataclass(frozen=True)
class Worth:
    """Accuracy on `count` test samples."""

    count: int
    with_history: float
    without_history: float


@dataclass(frozen=True)
class Flows:
    pairs: dict[tuple[str, str], int]  # (the previous user turn's intent, the next one's), the commonest first
    inferred: float  # the share of pairs in which an intent is a prediction, for want of a label
    at_shifts: Worth | None
    elsewhere: Worth | None

    @property
    def total(self) -> int:
        return sum(self.pairs.values())

    @property
    def shifts(self) -> dict[tuple[str, str], int]:
        return {pair: count for pair, count in self.pairs.items() if pair[0] != pair[1]}

    @property
    def shift_rate(self) -> float:
        return sum(self.shifts.values()) / self.total


def flows(
    before: NDArray, after: NDArray, *, inferred: Bools, judged: Bools, predicted: NDArray, alone: NDArray
) -> Flows:
    """An item for each turn that follows a user's turn. Accuracy is of those `judged`, whose `after` is a label."""

    def worth(chosen: Bools) -> Worth | None:
        if not chosen.any():
            return None
        return Worth(int(chosen.sum()), *(float(np.mean((said == after)[chosen])) for said in (predicted, alone)))

    pairs, shifted = Counter(zip(before.tolist(), after.tolist(), strict=True)), before != after
    return Flows(dict(pairs.most_common()), float(inferred.mean()), worth(judged & shifted), worth(judged & ~shifted))
