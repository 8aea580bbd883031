"""Gives the plan of fixes as it stands today. It is quick, and trains nothing."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal

from db.data.datasets import Dataset
from db.data.lexicons import digest_of, read_lexicons
from db.fixes import records
from db.fixes.applying import apply_fix, undo_fix
from db.fixes.progress import changed_since, work_done
from db.fixes.records import Action, StoredFix, StoredPlan
from db.labelling.browsers import name_of
from db.models.runs import Run, all_runs
from db.queries.filtering import names_today
from db.queries.scans import remembered
from gisnn.messages import Message, sentences
from workflows import jobs
from workflows.fixes import wording
from workflows.fixes.outcomes import Outcome, outcome_of

__all__ = ["Fix", "Outcome", "Plan", "apply_fix", "plan_of", "start_plan", "undo_fix"]

Verdict = Literal["helps", "unclear", "untried", "nothing"]
Place = Literal["label", "add", "import", "names", "merge"]
State = Literal["open", "begun", "done", "applied"]

_WORTH_HAVING = 0.01  # a trial that cannot rule out such a gain does not show that a fix buys nothing
_PLACES: dict[Action, Place] = {"add_examples": "add", "add_counter_examples": "add", "merge": "merge"}
_PLACES |= {"add_names": "names", "add_list": "names"}


@dataclass(frozen=True)
class Fix:
    """A Fix is an action that would remove errors. Gains are in accuracy, so 0.01 is a point."""

    id: int
    action: Action
    title: str
    why: str  # what is wrong
    effort: int  # samples to label, add or review, or names to add; 1 for a merge or an upload
    effort_text: str
    gain: float | None  # None where no trial is possible
    interval: tuple[float, float] | None
    trial: str  # how the gain was measured, or why it could not be
    errors: int  # that it aims at; `Filter(fix=id)` lists them
    ceiling: float  # the gain if all of those errors went
    samples: int  # to label or review; `Filter(fix_work=id)` lists them
    place: Place  # where a person does the work
    intent_ids: list[int]  # see `workflows.fixes.wording`
    names: list[str]  # to add to the list of this title
    list_title: str
    applies: bool  # whether `apply_fix` can do it
    done: int  # of the effort
    applied_at: datetime | None
    applied_by: str | None
    outcome: Outcome | None

    @property
    def verdict(self) -> Verdict:
        if self.gain is None or self.interval is None:
            return "untried"
        if self.gain > 0:
            return "helps" if self.interval[0] > 0 else "unclear"
        return "unclear" if self.gain == 0 and self.interval[1] > _WORTH_HAVING else "nothing"

    @property
    def state(self) -> State:
        return (
            "applied" if self.applied_at else "done" if self.done >= self.effort else "begun" if self.done else "open"
        )


@dataclass(frozen=True)
class Plan:
    run_id: int
    created_at: datetime
    fixes: list[Fix]  # the best first
    earlier: list[Fix]  # those of earlier plans that were taken up, the newest plan's first
    basis: str  # whose training the trials describe
    outdated: str  # why it is out of date, or empty if it is not


def plan_of(dataset: Dataset, run: Run, shown: Callable[[str], str] = str) -> Plan | None:
    """Gives the dataset's latest plan, as it stands for that run. `shown` gives an intent's display name."""
    plan, known = records.stored(dataset)
    if plan is None:
        return None
    work, runs = work_done(dataset), all_runs(dataset)
    names = {id: shown(name) for id, name in names_today(dataset).items()}
    found: dict[bool, list[Fix]] = {True: [], False: []}
    for fix in known:
        outcome = outcome_of(dataset, fix, known, work, runs)
        found[fix.plan == plan].append(replace(_worded(dataset, fix, names), done=work[fix.id].done, outcome=outcome))
    earlier = [fix for fix in found[False] if fix.state != "open"]
    return Plan(plan.run_id, plan.created_at, found[True], earlier, _basis(plan), _outdated(dataset, plan, run))


def start_plan(dataset: Dataset, run: Run) -> None:
    """Has the plan made in the background, which takes an admin."""
    jobs.start(dataset, "plan", run=run.id)


def _worded(dataset: Dataset, fix: StoredFix, names: Mapping[int, str]) -> Fix:
    own, intents = fix.proposal, [names[id] for id in fix.intent_ids]
    intents = intents if len(set(fix.intent_ids)) == len(intents) else own.intents
    return Fix(
        id=fix.id,
        action=own.action,
        title=wording.title(own, intents),
        why=wording.why(own, intents),
        effort=own.effort,
        effort_text=wording.effort(own),
        gain=own.gain,
        interval=None if own.low is None or own.high is None else (own.low, own.high),
        trial=wording.trial(own),
        errors=fix.errors,
        ceiling=own.ceiling,
        samples=fix.samples,
        place="import" if own.action == "add_examples" and not intents else _PLACES.get(own.action, "label"),
        intent_ids=fix.intent_ids,
        names=own.names,
        list_title=own.list_title,
        applies=own.applies,
        done=0,
        applied_at=fix.applied_at,
        applied_by=fix.applied_by and name_of(dataset.store, fix.applied_by),
        outcome=None,
    )


def _basis(plan: StoredPlan) -> str:
    said = [Message("Each gain comes from trial trainings of the n-gram model, scaled to this run's errors.")]
    if not plan.source.own_model:
        said = [
            Message(
                "This run was not trained here. The gains describe the workbench's n-gram model, trained on this "
                "dataset's labels, and the run's own training may gain more or less."
            )
        ]
    if not plan.source.own_errors:
        said.append(Message("The run has no held-out answers but the test split's, so the errors are that model's."))
    if plan.source.share < 1:
        said.append(Message("The trials covered {share:.0%} of the dialogues.", share=plan.source.share))
    return sentences([*said, Message("The test split played no part, and the gains of several fixes do not add up.")])


def _outdated(dataset: Dataset, plan: StoredPlan, run: Run) -> str:
    changed, reasons = changed_since(dataset, plan), []
    if plan.run_id != run.id:
        reasons.append(Message("This plan was made for run {run}.", run=plan.run_id))
    elif run.merges != plan.source.merged:
        reasons.append(Message("Intents have been merged since this plan was made."))
    if changed.labels:
        reasons.append(Message("Labels that have changed since this plan was made: {count:,}.", count=changed.labels))
    if changed.samples:
        reasons.append(Message("Samples have been added, mended or removed since this plan was made."))
    if _lexicon_digest(dataset) != plan.source.lexicon_digest:
        reasons.append(Message("The name lists have changed since this plan was made."))
    return sentences(reasons)


@remembered
def _lexicon_digest(dataset: Dataset) -> int:
    return digest_of(read_lexicons(dataset))
