"""Compares two runs on the held-out samples that both have answered: which is better, where, and why."""

from dataclasses import dataclass
from math import sqrt
from typing import Literal

from analysis.scores.intervals import Difference, paired_test
from db.data.datasets import Dataset
from db.models.runs import Run
from db.queries import counts
from db.queries.changes import Changes, changes
from db.queries.filtering import Filter

_MOSTLY, _PARTLY = 0.5, 0.2  # of the lead, that must rest on the history
_NAMED = 3


@dataclass(frozen=True)
class Comparison:
    """A Comparison counts as fixed what only `run` gets right, and as broken what only `other` does."""

    run: Run
    other: Run
    whole: Changes
    by_label: dict[str, Changes]  # only those with a change, the largest net change first
    by_kind: dict[str, Changes]  # likewise; "" is for the samples that have no kind
    by_history: Changes  # of the samples that rest on their history
    history_known: bool  # whether there is any history, and a run or an analysis to tell what rests on it
    difference: Difference
    unanswered: int  # labelled held-out samples that are left out, since one of the runs has no answer

    @property
    def sign(self) -> int:
        """Is 1 if `run` is ahead or level, and -1 if `other` is ahead."""
        return 1 if self.whole.net >= 0 else -1

    @property
    def ranked(self) -> tuple[Run, Run]:
        """Gives the run that is ahead, and then the one behind."""
        return (self.run, self.other) if self.sign > 0 else (self.other, self.run)

    def intents_won(self, sign: int) -> list[tuple[str, int]]:
        """Gives the few labels on which `run` (1) or `other` (-1) leads by the most samples, with each lead.

        A lead within two standard deviations of chance is not named.
        """
        clear = {name: one for name, one in self.by_label.items() if sign * one.net > 2 * sqrt(one.fixed + one.broken)}
        return sorted(((name, sign * one.net) for name, one in clear.items()), key=lambda lead: -lead[1])[:_NAMED]

    @property
    def history(self) -> Literal["mostly", "partly", "no"] | None:
        """Says how much of the lead rests on the history. It is None if that is unknown, or the lead is chance."""
        if not (self.history_known and self.difference.significant):
            return None
        share = self.by_history.net / self.whole.net
        return "mostly" if share >= _MOSTLY else "partly" if share >= _PARTLY else "no"


def compare(dataset: Dataset, run: Run, other: Run, scope: Filter) -> Comparison:
    found = changes(dataset, run, other, scope)
    asked = any(one.capabilities.callable and one.capabilities.history for one in (run, other))
    return Comparison(
        run,
        other,
        found.whole,
        _changed(found.by_label),
        _changed(found.by_kind),
        found.by_history,
        (asked or run.evidence.cross_validated) and counts.has_history(dataset, run),
        paired_test(found.gains, found.whole.samples),
        found.unanswered,
    )


def _changed(groups: dict[str, Changes]) -> dict[str, Changes]:
    ranked = sorted(groups.items(), key=lambda row: (-abs(row[1].net), -row[1].fixed))
    return {name: one for name, one in ranked if one.fixed or one.broken}
