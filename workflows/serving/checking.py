"""Asks a model about labelled samples, and compares two models on the same ones. It needs no workspace."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from analysis.scores.intervals import Difference, paired_test
from gisnn.data.corpus import TEST, Corpus
from gisnn.dialogue import Dialogue, Turn
from gisnn.predictor import Predictor
from gisnn.text.keys import Bools, Ints


@dataclass(frozen=True)
class Result:
    """A Result is a model's answer to one case."""

    dialogue: int  # its place among those that were checked
    name: str  # that dialogue's id
    turns: list[Turn]  # of which the last was classified
    expected: str
    answer: str
    confidence: float | None

    @property
    def passed(self) -> bool:
        return self.answer == self.expected


@dataclass(frozen=True)
class Paired:
    """A Paired says of the same samples whether one model is right, and whether another is."""

    own: Bools
    theirs: Bools
    dialogue: Ints

    @classmethod
    def of(cls, own: Sequence[Result], theirs: Sequence[Result]) -> Self:
        right = (np.array([one.passed for one in results], bool) for results in (own, theirs))
        return cls(next(right), next(right), np.array([one.dialogue for one in own], np.int64))

    def without(self, dialogues: ArrayLike) -> Self:
        kept = ~np.isin(self.dialogue, dialogues)
        return type(self)(self.own[kept], self.theirs[kept], self.dialogue[kept])

    @property
    def dialogues(self) -> int:
        return len(np.unique(self.dialogue))

    @cached_property
    def difference(self) -> Difference:
        net = np.bincount(np.unique(self.dialogue, return_inverse=True)[1], self.own.astype(np.int64) - self.theirs)
        return paired_test(Counter(net.astype(np.int64).tolist()), len(self.own))

    @property
    def is_worse(self) -> bool:
        """Says whether the first model is significantly worse."""
        return self.difference.change < 0 and self.difference.significant

    @property
    def figures(self) -> dict[str, object]:
        """Gives the values for a sentence about the comparison, which needs a sample."""
        accuracies = {"own": float(self.own.mean()), "theirs": float(self.theirs.mean())}
        return accuracies | {"samples": len(self.own), "p": self.difference.p_text}


def results_of(
    model: Predictor, dialogues: Sequence[Dialogue], renamed: Mapping[str, str] | None = None
) -> list[Result]:
    """Asks the model about each labelled sample. `renamed` gives today's name for an intent's former one."""
    corpus = Corpus.from_dialogues(dialogues)
    if not len(rows := corpus.labelled(TEST)):
        return []
    scores, found = model.score(corpus, rows, spans=False), []
    answers, sure = scores.probabilities.argmax(1).tolist(), scores.probabilities.max(1).tolist()
    for at, (place, position) in enumerate(
        zip(corpus.dialogue[rows].tolist(), corpus.position[rows].tolist(), strict=True)
    ):
        said = dialogues[place].turns[: position + 1]
        expected = (renamed or {}).get(label := said[-1].intent or "", label)
        confidence = sure[at] if model.capabilities.confidence else None
        name = dialogues[place].id or str(place + 1)
        found.append(Result(place, name, said, expected, scores.intents[answers[at]], confidence))
    return found
