"""Defines what is stored of a plan and its fixes, and reads it."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

from sqlalchemy import Connection, func, select

from db.data.datasets import Dataset
from db.models.about import record_from
from db.schema.data import dialogues, turns
from db.schema.fixes import fix_samples, fixes, plans

Action = Literal["relabel", "settle", "label", "add_examples", "add_counter_examples", "add_names", "add_list", "merge"]
Trial = Literal["applied", "borrowed", "withheld", "halved"]
"""A trial makes the change itself, borrows validation samples in place of new ones, or withholds some labels."""


@dataclass(frozen=True)
class Source:
    """A Source says what a plan was made from."""

    label_mark: int = 0  # the dataset's last log entry, turn and edit
    turn_mark: int = 0
    edit_mark: int = 0
    merged: int = 0  # how many of the run's outputs had been merged into another
    lexicon_digest: int = 0
    listed: int = 0  # the names in all lists
    share: float = 1  # of the dialogues, that the trials covered
    trials: int = 0  # how many fixes were tried
    own_model: bool = True  # whether the run was trained here, on these labels
    own_errors: bool = True  # whether it has answers to be judged by outside the test split


@dataclass(frozen=True)
class Proposal:
    """A Proposal is a fix as the plan found it. Gains are in accuracy, so 0.01 is a point."""

    action: Action
    effort: int  # samples to label or review, or names to add
    intents: list[str] = field(default_factory=list)  # their names then, which are shown if a merge makes them one
    phrase: str = ""  # that the samples have in common
    lacking: bool = False  # whether the samples are to be without the phrase instead
    names: list[str] = field(default_factory=list)
    list_title: str = ""
    applies: bool = False  # whether a click can do it
    trial: Trial | None = None
    gain: float | None = None
    low: float | None = None
    high: float | None = None
    ceiling: float = 0  # the gain if all the errors that it aims at went
    validation: int = 0  # the samples that judged it, and among which those errors are
    out_of_fold: int = 0


@dataclass(frozen=True)
class StoredPlan:
    id: int
    run_id: int
    source: Source
    created_at: datetime


@dataclass(frozen=True)
class StoredFix:
    """A StoredFix is a fix of a plan. What `intent_ids` are depends on the action; see `workflows.fixes.wording`."""

    id: int
    plan: StoredPlan
    intent_ids: list[int]
    proposal: Proposal
    applied_at: datetime | None
    applied_by: str | None
    applied: list[Any] | None  # the ids of the labels that it gave, or the names that it added
    errors: int
    samples: int  # to label or review


def plans_in(connection: Connection, dataset_id: int) -> list[StoredPlan]:
    """Gives the dataset's plans, the newest first."""
    rows = connection.execute(select(plans).filter_by(dataset_id=dataset_id).order_by(plans.c.id.desc()))
    return [StoredPlan(row.id, row.run_id, record_from(Source, row.made_from), row.created_at) for row in rows]


def fixes_in(connection: Connection, dataset_id: int) -> list[StoredFix]:
    """Gives the fixes of all the dataset's plans: the newest plan's first, and within a plan the best first."""
    known = {plan.id: plan for plan in plans_in(connection, dataset_id)}
    sizes = (
        select(func.count()).where(fix_samples.c.fix_id == fixes.c.id, fix_samples.c.is_work == work).scalar_subquery()
        for work in (False, True)
    )
    query = select(fixes, *sizes).where(fixes.c.plan_id.in_(known)).order_by(fixes.c.plan_id.desc(), fixes.c.id)
    return [
        StoredFix(id, known[plan_id], intent_ids, record_from(Proposal, proposal), *others)
        for id, plan_id, intent_ids, proposal, *others in connection.execute(query)
    ]


def stored(dataset: Dataset) -> tuple[StoredPlan | None, list[StoredFix]]:
    """Gives the dataset's latest plan, if it has one, and the fixes of all its plans."""
    with dataset.store.read() as connection:
        return next(iter(plans_in(connection, dataset.id)), None), fixes_in(connection, dataset.id)


def places_of(dataset: Dataset, fix_id: int, *, work: bool) -> list[tuple[str, int]]:
    """Gives the dialogue and the turn of each sample that a fix works on, or else of each error that it aims at."""
    query = select(dialogues.c.name, turns.c.position).select_from(fix_samples.join(turns).join(dialogues))
    query = query.where(fix_samples.c.fix_id == fix_id, fix_samples.c.is_work == work, turns.c.dataset_id == dataset.id)
    return [(name, position) for name, position in dataset.store.rows(query.order_by(turns.c.id))]
