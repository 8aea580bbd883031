"""Works out, from the label log and the name lists, how much of a fix has been done and what has changed since a plan.

Nothing of this is stored, so work counts however it was done: on the Label page, in Explore, or by an import.
"""

from collections.abc import Collection
from dataclasses import dataclass

from sqlalchemy import ColumnElement, Connection, Select, func, select

from db.data.datasets import Dataset
from db.fixes.records import StoredFix, StoredPlan, fixes_in
from db.labelling.labels import stands
from db.queries.expressions import holds_text, unindexed
from db.queries.scans import remembered
from db.schema.data import labels, lexicons, turns
from db.schema.fixes import fix_samples
from db.schema.runs import edits

LABELLING = ("relabel", "settle", "label", "add_examples", "add_counter_examples")
"""These are the actions whose work is labels."""

_of_entry = turns.c.id == unindexed(labels.c.turn_id)


@dataclass(frozen=True)
class Work:
    """A Work says how much of a fix has been done, in the units of its effort."""

    done: int = 0
    entries: tuple[int, ...] = ()  # for each sample that has been done, its last entry in the label log


@dataclass(frozen=True)
class Changed:
    """A Changed says what has happened outside the test split since a plan was made."""

    labels: int  # samples that have been labelled; not counted after `samples`, when they may be a million
    samples: bool  # whether turns have been added, edited or deleted


@remembered
def work_done(dataset: Dataset) -> dict[int, Work]:
    """Gives the work on each of the dataset's fixes, by its id."""
    with dataset.store.read() as connection:
        return work_in(connection, dataset.id)


def work_in(connection: Connection, dataset_id: int) -> dict[int, Work]:
    known, found = fixes_in(connection, dataset_id), {}
    last_entry = connection.scalar(select(func.max(labels.c.id))) or 0
    for fix in known:
        action = fix.proposal.action
        if action in LABELLING and last_entry <= fix.plan.source.label_mark:
            found[fix.id] = Work()
        elif action in LABELLING:
            latest = _entries(dataset_id, fix).with_only_columns(func.max(labels.c.id)).group_by(labels.c.turn_id)
            entries = tuple(sorted(connection.scalars(latest)))
            found[fix.id] = Work(len(entries), entries)
        elif action == "add_list":
            by_fixes = sum(len(one.applied or ()) for one in known if one.proposal.names and one.plan.id >= fix.plan.id)
            found[fix.id] = Work(max(listed_names(connection, dataset_id) - fix.plan.source.listed - by_fixes, 0))
        else:
            done = len(set(fix.intent_ids)) == 1 if action == "merge" else fix.applied_at is not None
            found[fix.id] = Work(fix.proposal.effort * done)
    return found


def listed_names(connection: Connection, dataset_id: int) -> int:
    return connection.scalar(select(func.sum(lexicons.c.size)).filter_by(dataset_id=dataset_id)) or 0


def changed_since(dataset: Dataset, plan: StoredPlan) -> Changed:
    return _changed_since(dataset, plan.source.label_mark, plan.source.turn_mark, plan.source.edit_mark)


@remembered
def _changed_since(dataset: Dataset, label_mark: int, turn_mark: int, edit_mark: int) -> Changed:
    added = select(turns.c.id).where(turns.c.dataset_id == dataset.id, turns.c.id > turn_mark, turns.c.split != "test")
    edited = select(edits.c.id).outerjoin(turns, turns.c.id == edits.c.turn_id)
    edited = edited.where(edits.c.dataset_id == dataset.id, edits.c.id > edit_mark)
    edited = edited.where(turns.c.split.is_distinct_from("test"))
    touched = _touched(dataset.id, label_mark, None).where(turns.c.split != "test")
    with dataset.store.read() as connection:
        if any(connection.scalar(query.limit(1)) for query in (added, edited)):
            return Changed(0, True)
        return Changed(connection.execute(touched).scalar_one(), False)


@remembered
def other_labels(dataset: Dataset, after: int, up_to: int, apart_from: Collection[int]) -> int:
    """Counts the training samples that were labelled between two log entries, other than for these fixes."""
    with dataset.store.read() as connection:
        query = _touched(dataset.id, after, up_to).where(turns.c.split == "train")
        for fix in fixes_in(connection, dataset.id):
            if fix.id in apart_from and fix.proposal.action in LABELLING:
                query = query.where(turns.c.id.not_in(_entries(dataset.id, fix).correlate(None)))
        return connection.execute(query).scalar_one()


def _touched(dataset_id: int, after: int, up_to: int | None) -> Select:
    """Counts the turns with an entry that stands, or that undoes an earlier one, in that part of the log."""
    query = select(func.count(labels.c.turn_id.distinct())).join_from(labels, turns, _of_entry)
    query = query.where(unindexed(turns.c.dataset_id) == dataset_id, labels.c.id > after)
    query = query.where(stands | (labels.c.undoes <= after))
    return query if up_to is None else query.where(labels.c.id <= up_to)


def _entries(dataset_id: int, fix: StoredFix) -> Select:
    """Selects the turn of each standing label that has been given for the fix since its plan was made."""
    if fix.proposal.action.startswith("add_"):
        new = select(turns.c.id).where(turns.c.dataset_id == dataset_id, turns.c.id > fix.plan.source.turn_mark)
        own = new.where(turns.c.split == "train", _is_example(fix)).order_by(turns.c.id).limit(fix.proposal.effort)
    else:
        own = select(fix_samples.c.turn_id).where(fix_samples.c.fix_id == fix.id, fix_samples.c.is_work)
    since = unindexed(labels.c.id) > fix.plan.source.label_mark
    return select(labels.c.turn_id).where(labels.c.turn_id.in_(own.correlate(None)), since, stands)


def _is_example(fix: StoredFix) -> ColumnElement[bool]:
    proposal, of_intent = fix.proposal, turns.c.intent_id.in_(fix.intent_ids)
    says = holds_text(func.lower(turns.c.text), proposal.phrase)
    if proposal.action == "add_counter_examples":
        return says & ~of_intent
    if not fix.intent_ids:
        return turns.c.intent_id.is_not(None)
    return of_intent & ~says if proposal.lacking else of_intent
