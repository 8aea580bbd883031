"""Sums up why a run is wrong, and gives its plan. The Errors page and the report show both."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from db.causes.unexplained import patterns
from db.data.datasets import Dataset
from db.models.runs import Run, all_runs
from db.queries.counts import ErrorCount, by_cause
from db.queries.filtering import Filter
from db.queries.freshness import stage_of
from db.queries.kinds import FROM_SCORING, UNEXPLAINED
from drawing.filters import Names, describe
from drawing.terms import cause_titles, kind_meanings, kind_remedies
from workflows.fixes.plans import Fix, Plan, plan_of

_PATTERNS = 6
_TELLING = 1.5  # how much commoner among errors than among right answers a cause must be, to tell them apart


@dataclass(frozen=True)
class Causes:
    whole: ErrorCount
    found: dict[str, ErrorCount]  # those behind an error: the costliest first, and the unexplained last
    stage: str  # see `db.queries.freshness.stage_of`

    @property
    def explained(self) -> float | None:
        """Gives the share of the errors that have a cause, once the causes have been sought."""
        if self.stage == "none" or not self.whole.wrong:
            return None
        return 1 - self.found.get(UNEXPLAINED, ErrorCount()).wrong / self.whole.wrong

    def is_weak(self, name: str) -> bool:
        """Says whether a cause is about as common among the right answers as among the errors."""
        own, right = self.found[name], self.whole.samples - self.whole.wrong
        return own.wrong * right < _TELLING * (own.samples - own.wrong) * self.whole.wrong


def causes_of(dataset: Dataset, run: Run, scope: Filter) -> Causes:
    """Before any analysis, it gives only the causes that the run can tell by itself, and calls no error unexplained."""
    (whole, found), stage = by_cause(dataset, run, scope), stage_of(run)
    known = [name for name, one in found.items() if one.wrong and (stage != "none" or name in FROM_SCORING)]
    return Causes(whole, {name: found[name] for name in sorted(known, key=lambda name: name == UNEXPLAINED)}, stage)


def own_plan(dataset: Dataset, run: Run, shown: Callable[[str], str]) -> tuple[Plan | None, list[Fix]]:
    """Gives the plan, if it was made for this run or for one that this retrains, and the fixes that were done before.

    Another model's plan aims at other errors, so only those of its fixes that were taken up are given.
    """
    if not (plan := plan_of(dataset, run, shown)):
        return None, []
    elsewhere = {one.id for one in all_runs(dataset) if one.about.imported}
    if plan.run_id == run.id or (plan.run_id < run.id and not elsewhere & {plan.run_id, run.id}):
        return plan, plan.earlier
    return None, [*(fix for fix in plan.fixes if fix.state != "open"), *plan.earlier]


def cause_terms() -> dict[str, Any]:
    """Gives the wording that the template of the causes takes."""
    return {"titles": cause_titles(), "meanings": kind_meanings(), "remedies": kind_remedies()}


def unexplained_patterns(dataset: Dataset, run: Run, scope: Filter, names: Names) -> list[tuple[Filter, str, int]]:
    """Gives the largest groups of the unexplained errors: each one's filter, its wording and its size."""

    def words(group: Filter) -> str:
        rest = replace(group, labels=(), predicted=(), outcome=None, kinds=())
        pair = " → ".join(map(names.intent, (*group.labels, *group.predicted)))
        return " · ".join([pair, *describe(rest.narrowing, names).values()])

    return [(group, words(group), size) for group, size in patterns(dataset, run, scope, _PATTERNS)]
