"""Goes through a dialogue turn by turn, and says what happened at each.

The demo's diagram and its sentence are both drawn from a `Step`, so they cannot disagree.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from gisnn import history
from gisnn.dialogue import Turn
from gisnn.results import Scores, or_none
from gisnn.spans import Span

Move = Literal["follow_up", "shift"]
"""A follow-up has the topic of the previous user turn, and a shift has another."""

Happening = Literal["misled", "wrong", "settled", "unsure", "tipped", "confirmed", "set_aside", "unaided"]
"""This is how the answer came about. `settled` and `misled` are the two outcomes of the rule in `gisnn.history`."""

SHUT = 0.5
"""Below this gate value, the gate counts as shut."""
_SURE = 0.4


@dataclass(frozen=True)
class Step:
    """A Step is a user's turn, with one model's answer to it."""

    turn: Turn
    replies: list[Turn]  # what the system said since the user last spoke
    probabilities: dict[str, float]
    alone: dict[str, float] | None  # the probabilities without the history; None where there is none
    gate: float | None
    before: str | None  # the model's answer to the previous user turn
    topic_of: Callable[[str], str] = str  # gives an intent's topic; by default each intent is its own
    held: bool = False  # whether the gate was held at that value, and not chosen by the model
    spans: Sequence[Span] | None = None  # the predicted ones; None where the model has no slots
    stated: bool = True  # whether the probabilities are the model's; otherwise they only mark its answer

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
        """Gives what the history adds to the predicted intent's probability."""
        return self.confidence - (self.alone or self.probabilities)[self.intent]

    @property
    def loss(self) -> float:
        """Gives what the history takes from the probability of the intent that the turn has alone."""
        return (self.alone or self.probabilities)[self.alone_intent] - self.probabilities[self.alone_intent]

    @property
    def right(self) -> bool | None:
        return None if self.turn.intent is None else self.turn.intent == self.intent

    @property
    def move(self) -> Move | None:
        """Compares the model's answers to this user turn and the previous one. The first turn makes no move."""
        if self.before is None:
            return None
        return "follow_up" if self.topic_of(self.before) == self.topic_of(self.intent) else "shift"

    @property
    def shut(self) -> bool:
        return self.gate is not None and round(self.gate, 2) < SHUT  # as it is shown

    @property
    def happening(self) -> Happening:
        """A wrong answer is never reported as a success, nor a history as set aside when it moved the answer.

        For a turn without a label, the answer stands in for the label.
        """
        answers = self.turn.intent or self.intent, self.intent, self.alone_intent
        if self.right is False:
            return "misled" if history.misled(*answers, self.loss) else "wrong"
        if history.helped(*answers, self.gain):
            return "settled"
        if self.confidence < _SURE:
            return "unsure"
        if self.alone_intent != self.intent:
            return "tipped"
        if self.gain >= history.MARGIN:
            return "confirmed"
        aside = self.move == "shift" and self.shut and not self.held and self.loss < history.MARGIN
        return "set_aside" if aside else "unaided"


def steps(turns: Sequence[Turn], scores: Scores, part: slice, topic_of: Callable[[str], str] = str) -> list[Step]:
    """Gives a step for each of the last user turns of `turns`. That `part` of the `scores` is of those turns."""
    assert scores.alone is not None
    places = [at for at, turn in enumerate(turns) if turn.speaker == "user"]
    gates = or_none(scores.gate[part])
    scored, spans = len(gates), [None] * len(gates) if scores.spans is None else scores.spans[part]
    rows = zip(scores.probabilities[part].tolist(), scores.alone[part].tolist(), gates, spans, strict=True)
    pairs = zip(places[-scored:], [-1, *places][-scored - 1 :], strict=False)
    found: list[Step] = []
    for (at, previous), (shares, alone, gate, own) in zip(pairs, rows, strict=False):
        found.append(
            Step(
                turn=turns[at],
                replies=list(turns[previous + 1 : at]),
                probabilities=dict(zip(scores.intents, shares, strict=True)),
                alone=dict(zip(scores.intents, alone, strict=True)) if at else None,
                gate=gate,
                before=found[-1].intent if found else None,
                topic_of=topic_of,
                spans=own,
            )
        )
    return found


def _best(probabilities: dict[str, float]) -> str:
    return max(probabilities, key=probabilities.__getitem__)
