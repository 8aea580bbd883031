"""Defines what the analysis tells the plan, and a fix as it is before its trial."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from analysis.fixes.trials import Answers, Trials
from gisnn.text.keys import Bools, Ints

LEAST = 3
"""A fix that would aim at fewer errors, or work on fewer samples, is not proposed."""


@dataclass(frozen=True)
class Evidence:
    """Evidence has an item for each row of the corpus. An intent is a place in its intents, or NO_LABEL."""

    answered: Bools  # whether the run has an answer to be judged by; see `db.queries.kinds.judged`
    answer: Ints
    kinds: Mapping[str, Bools]
    by_person: Bools  # whether a person has given it a label here
    reviewed: Bools  # whether a person has corrected or confirmed its label
    suggested: Ints  # the likeliest true label
    word: NDArray[np.object_]  # that points to `word_intent`, or None
    word_intent: Ints
    name: NDArray[np.object_]  # that nothing knows, or None
    slot: NDArray[np.object_]  # of that name, or None


@dataclass(frozen=True)
class Findings:
    """Findings are all that fixes are proposed from."""

    trials: Trials
    evidence: Evidence
    archived: tuple[int, ...] = ()  # the intents that no new label is to have

    @cached_property
    def answer(self) -> Ints:
        """Gives the run's answers and, where it has none to be judged by, those of the n-gram model."""
        return np.where(self.evidence.answered, self.evidence.answer, self.trials.out_of_fold.argmax(1))

    @cached_property
    def wrong(self) -> Bools:
        return self.trials.judged & (self.answer != self.label)

    @cached_property
    def counted(self) -> Bools:
        """Marks the samples whose errors are listed: those that the run has answered, unless it has answered none."""
        return self.evidence.answered if self.evidence.answered.any() else self.trials.judged

    @property
    def label(self) -> Ints:
        return self.trials.corpus.label

    def errors(self, kind: str) -> Bools:
        return self.wrong & self.evidence.kinds[kind]


@dataclass(frozen=True)
class Candidate:
    """A Candidate is a fix that has not been tried yet. `db.fixes.records.Proposal` explains most of the fields."""

    action: str
    effort: int
    aimed: Bools  # the samples that it is meant to put right, where they are wrong
    intents: tuple[int, ...] = ()
    about: Mapping[str, Any] = field(default_factory=dict)  # further fields of the proposal
    work: Ints = field(default_factory=lambda: np.zeros(0, np.int64))  # the rows to label or review
    proposed: Ints | None = None  # their new labels, where a click can give them
    trial: Callable[[int], Answers] | None = None  # of one fold
    of_training: bool = False  # whether it mends a fault that is throughout training, which only validation can judge
    share: float = 1  # of the trial's gain, that the fix would buy
    judged_by: Ints | None = None  # labels in place of today's

    @property
    def is_general(self) -> bool:
        """Says whether it is about no intent or phrase in particular."""
        return not self.intents and not self.about.get("phrase")


def commonest(values: list[Any], most: int, least: int = LEAST) -> list[Any]:
    """Gives the values that occur that often, the commonest first, and in their own order where they tie."""
    counts = Counter(values)
    return sorted((value for value in counts if counts[value] >= least), key=lambda one: (-counts[one], one))[:most]
