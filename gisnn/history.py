"""Holds the one rule that says whether a sample's history helped or misled a model.

It helped where the model is right with it and wrong without it, and it adds MARGIN or more to the label's probability.
It misled where the model is right without it and wrong with it, and it takes MARGIN or more from that probability.

The functions take single values, arrays or SQL columns, and answer in kind. `answer` is the model's intent with the
history, and `alone` is its intent from the last turn alone.
"""

from typing import Any

MARGIN = 0.25
"""The history must move the label's probability this far. Less than this is within the luck of a seed."""


def helped(label: Any, answer: Any, alone: Any, gain: Any) -> Any:
    """Says whether the history helped. `gain` is what it adds to the probability of `answer`."""
    return (label == answer) & (label != alone) & (gain >= MARGIN)


def misled(label: Any, answer: Any, alone: Any, loss: Any) -> Any:
    """Says whether the history misled. `loss` is what it takes from the probability of `alone`."""
    return (label == alone) & (label != answer) & (loss >= MARGIN)
