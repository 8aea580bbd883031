"""A dialogue turn by turn, and what the evidence says happened at each."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from gisnn.dialogue import Turn
from gisnn.results import Scores, or_none

Happening = Literal["misled", "wrong", "unsure", "first", "settled", "confirmed", "set_aside", "shift", "stayed"]

MOVED = 0.3
"""How far the history must move a probability to be given the credit or the blame."""
SHUT = 0.5
"""Below this gate value, the history counts as set aside."""
_SURE = 0.4


@dataclass(frozen=True)
class Step:
    """A user's turn, with one model's answer to it."""

    turn: Turn
    replies: list[Turn]  # what the system said since the user last spoke
    probabilities: dict[str, float]
    alone: dict[str, float] | None  # the probabilities without the history; None where there is none
    gate: float | None
    before: str | None  # the previous user turn's label, or else its prediction

    @property
    def intent(self) -> str:
        return _best(self.probabilities)

    @property
    def confidence(self) -> float:
        return self.probabilities[self.intent]

    @property
    def alone_intent(self) -> str:
        return _best(self.alone or self.probabilities)

    @property
    def gain(self) -> float:
        """What the history adds to the predicted intent's probability."""
        return self.confidence - (self.alone or self.probabilities)[self.intent]

    @property
    def right(self) -> bool | None:
        return None if self.turn.intent is None else self.turn.intent == self.intent

    @property
    def shifted(self) -> bool:
        return self.before not in (None, self.intent)

    @property
    def shut(self) -> bool:
        return self.gate is not None and round(self.gate, 2) < SHUT  # as it is shown

    @property
    def happening(self) -> Happening:
        """A wrong answer is never told as a success, nor a turn as set aside when its history moved the answer."""
        if self.right is False:
            return "misled" if self.alone_intent == self.turn.intent and self.gain >= MOVED else "wrong"
        if self.confidence < _SURE:
            return "unsure"
        if self.alone is None:
            return "first"
        if self.gain >= MOVED:
            return "confirmed" if self.alone_intent == self.intent else "settled"
        if self.shifted:
            return "set_aside" if self.shut else "shift"
        return "stayed" if self.before else "first"


def steps(turns: Sequence[Turn], scores: Scores, part: slice) -> list[Step]:
    """That `part` of the `scores` is of the last user turns of `turns`, each also scored alone."""
    assert scores.alone is not None
    places = [at for at, turn in enumerate(turns) if turn.speaker == "user"]
    gates = or_none(scores.gate[part])
    scored, rows = len(gates), zip(scores.probabilities[part].tolist(), scores.alone[part].tolist(), gates, strict=True)
    found: list[Step] = []
    for at, previous, (shares, alone, gate) in zip(places[-scored:], [-1, *places][-scored - 1 :], rows, strict=False):
        before = turns[previous].intent if previous >= 0 else None
        found.append(
            Step(
                turn=turns[at],
                replies=list(turns[previous + 1 : at]),
                probabilities=dict(zip(scores.intents, shares, strict=True)),
                alone=dict(zip(scores.intents, alone, strict=True)) if at else None,
                gate=gate,
                before=before or (found[-1].intent if found else None),
            )
        )
    return found


def _best(probabilities: dict[str, float]) -> str:
    return max(probabilities, key=probabilities.__getitem__)
