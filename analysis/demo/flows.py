"""Counts how intents follow one another, and what the history is worth at a follow-up and at a topic shift."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gisnn import history
from gisnn.text.keys import Bools, Floats

Pairs = dict[tuple[str, str], int]
"""Counts turns by the previous user turn's intent and their own, the commonest first."""


@dataclass(frozen=True)
class Answers:
    """Answers are a run's intents with and without the history, and the `gain` and `loss` of `gisnn.history`."""

    predicted: NDArray
    alone: NDArray
    gain: Floats
    loss: Floats


@dataclass(frozen=True)
class Worth:
    """Worth is the accuracy on `count` test samples, and how many of them the history helped and misled."""

    count: int
    with_history: float
    without_history: float
    helped: int
    misled: int


@dataclass(frozen=True)
class Flows:
    """Flows count the moves between intents. Where each intent is its own topic, every shift is a topic shift."""

    pairs: Pairs
    topic_shifts: Pairs
    inferred: float  # the share of pairs in which an intent is a prediction, for want of a label
    at_topic_shifts: Worth | None
    at_follow_ups: Worth | None

    @property
    def total(self) -> int:
        return sum(self.pairs.values())

    @property
    def shifts(self) -> Pairs:
        return {pair: count for pair, count in self.pairs.items() if pair[0] != pair[1]}

    @property
    def shift_rate(self) -> float:
        return sum(self.shifts.values()) / self.total

    @property
    def topic_shift_rate(self) -> float:
        return sum(self.topic_shifts.values()) / self.total


def flows(
    before: NDArray,
    after: NDArray,
    *,
    inferred: Bools,
    judged: Bools,
    answers: Answers,
    topic_of: Callable[[str], str] = str,
) -> Flows:
    """Takes an item for each turn that follows a user's turn. Accuracy is of those `judged`, which have a label."""

    def worth(chosen: Bools) -> Worth | None:
        if not chosen.any():
            return None
        both = answers.predicted, answers.alone
        with_history, without = (float(np.mean((said == after)[chosen])) for said in both)
        helped, misled = history.helped(after, *both, answers.gain), history.misled(after, *both, answers.loss)
        return Worth(int(chosen.sum()), with_history, without, int(helped[chosen].sum()), int(misled[chosen].sum()))

    moves = list(zip(before.tolist(), after.tolist(), strict=True))
    pairs = dict(Counter(moves).most_common())
    topic_shifts = {pair: count for pair, count in pairs.items() if topic_of(pair[0]) != topic_of(pair[1])}
    shifted = np.fromiter(map(topic_shifts.__contains__, moves), bool)
    return Flows(pairs, topic_shifts, float(inferred.mean()), worth(judged & shifted), worth(judged & ~shifted))
