"""Applies a fix that needs nobody's judgement, and takes it back.

The labels that a fix gives have the source "fix" and no annotator, since a model chose them. A person's label
outranks them, whenever it is given.
"""

from typing import Any

from sqlalchemy import Connection, exists, insert, select, update

from db.data.datasets import Dataset
from db.data.lexicons import change_in
from db.fixes.evidence import by_person
from db.fixes.records import StoredFix, fixes_in, plans_in
from db.labelling.labels import refresh_current, stands
from db.models.edits import edited_since
from db.queries.expressions import parts
from db.schema.base import now
from db.schema.data import intents, labels, turns
from db.schema.fixes import fix_samples, fixes
from gisnn.errors import InputError


def apply_fix(dataset: Dataset, fix_id: int, *, annotator: str) -> int:
    """Applies a fix, all or nothing, and counts the labels or names that it gave. Applying it again does nothing."""
    with dataset.store.write() as connection:
        fix = _fix(connection, dataset, fix_id)
        if fix.applied_at:
            return 0
        if not fix.proposal.applies:
            raise InputError("Fix {fix} takes a person's judgement, so it cannot be applied at once.", fix=fix_id)
        if fix.plan != plans_in(connection, dataset.id)[0]:
            raise InputError("Fix {fix} is from an earlier plan, so nothing was changed.", fix=fix_id)
        applied: list[Any]
        if fix.proposal.action == "add_names":
            applied = change_in(connection, dataset.id, fix.proposal.list_title, add=fix.proposal.names).added
        else:
            applied = _relabel(connection, dataset.id, fix)
        done = {"applied_at": now(), "applied_by": annotator, "applied": applied}
        connection.execute(update(fixes).filter_by(id=fix.id).values(done))
    return len(applied)


def undo_fix(dataset: Dataset, fix_id: int) -> int:
    """Takes back what applying a fix gave, and counts that. What anybody has done since stays."""
    with dataset.store.write() as connection:
        fix = _fix(connection, dataset, fix_id)
        if not fix.applied_at:
            return 0
        if fix.proposal.action == "add_names":
            count = len(change_in(connection, dataset.id, fix.proposal.list_title, remove=fix.applied or ()).removed)
        else:
            count = sum(_take_back(connection, part) for part in parts(fix.applied or []))
        connection.execute(update(fixes).filter_by(id=fix.id).values(applied_at=None, applied_by=None, applied=None))
    return count


def _fix(connection: Connection, dataset: Dataset, fix_id: int) -> StoredFix:
    if found := next((fix for fix in fixes_in(connection, dataset.id) if fix.id == fix_id), None):
        return found
    raise InputError(
        "The dataset {dataset!r} has no fix {fix}. The plan may have been made again meanwhile.",
        dataset=dataset.name,
        fix=fix_id,
    )


def _relabel(connection: Connection, dataset_id: int, fix: StoredFix) -> list[int]:
    """Gives each sample the fix's label, unless one of them is no longer as the trial had it."""
    planned = fix_samples.c
    archived = exists().where(intents.c.id == planned.new_intent_id, intents.c.archived)
    edited = turns.c.id.in_(edited_since(dataset_id, fix.plan.source.edit_mark))
    changed = turns.c.intent_id.is_distinct_from(planned.intent_id) | by_person | edited | archived
    query = select(turns.c.id, planned.new_intent_id, changed).join_from(fix_samples, turns)
    query = query.where(planned.fix_id == fix.id, planned.is_work, planned.new_intent_id.is_not(None))
    rows = connection.execute(query.where(turns.c.intent_id.is_distinct_from(planned.new_intent_id))).all()
    if count := sum(bool(row[2]) for row in rows) + max(fix.proposal.effort - fix.samples, 0):
        raise InputError(
            "Some of this fix's samples have changed since its trial ({count:,}), so nothing was applied. "
            "Make the plan again.",
            count=count,
        )
    if not rows:
        raise InputError("These samples already have the labels that this fix would give, so nothing was applied.")
    entries = [{"turn_id": turn_id, "intent_id": intent_id, "source": "fix"} for turn_id, intent_id, _ in rows]
    added = list(connection.scalars(insert(labels).returning(labels.c.id), entries))
    refresh_current(connection, [row[0] for row in rows])
    return added


def _take_back(connection: Connection, label_ids: Any) -> int:
    own = select(labels.c.id, labels.c.turn_id).where(labels.c.id.in_(label_ids), labels.c.source == "fix", stands)
    if found := dict(connection.execute(own).all()):
        entries = [{"turn_id": turn_id, "undoes": id, "source": "fix"} for id, turn_id in found.items()]
        connection.execute(insert(labels), entries)
        refresh_current(connection, found.values())
    return len(found)
