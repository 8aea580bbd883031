"""Gives many samples one intent as a single action, says beforehand what that will change, and undoes it.

Test samples are left out, since the scores rest on each of them having been read. The labels are a person's, and
count as a correction on Explore does: they outrank blind votes, settle no disagreement, and count toward agreement
only where nobody else's label came before. See `db.labelling.labels`.
"""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass
from datetime import datetime
from itertools import islice
from typing import Any

import numpy as np
from sqlalchemy import ColumnElement, Connection, exists, func, insert, select, update

from db.data.datasets import Dataset, checked_name, free_digits, intent_ids_in, is_sample, names_in
from db.data.imports import Ranges, among, ranges_of, size_of
from db.data.intents import withdraw_unused
from db.labelling import labels as log
from db.labelling.browsers import is_by, named
from db.labelling.queues import open_flag
from db.queries.expressions import inlined, unindexed
from db.schema.base import now
from db.schema.bulk import bulk_actions
from db.schema.data import intents, labels, turns
from db.schema.labelling import actions
from db.schema.runs import runs
from db.schema.workspace import jobs
from db.workspace.jobs import OPEN
from gisnn.errors import InputError
from gisnn.messages import Message

MAX_SAMPLES = 20_000
"""This is the most samples in one bulk action, during which everybody else's labels wait."""


@dataclass(frozen=True)
class LeftOut:
    """LeftOut counts the chosen turns that get no label, by the first reason that holds."""

    gone: int = 0  # no longer a sample of the dataset
    already: int = 0  # it has the intent
    test: int = 0
    changed: int = 0  # its label was given or undone after the person looked


@dataclass(frozen=True)
class Preview:
    intent: str  # by today's name
    is_new: bool
    near: str | None  # the intent that may have been meant, where the name is new
    changes: dict[str | None, int]  # the samples that will be labelled, by their present label, the commonest first
    left_out: LeftOut
    test_ids: list[int]  # those that `left_out` counts
    by_others: int  # of the samples that will be labelled, those that a colleague has labelled here
    flagged: int  # and those with an open flag, which a label answers
    seen: int  # see `label_mark`

    @property
    def labelled(self) -> int:
        return sum(self.changes.values())


@dataclass(frozen=True)
class BulkAction:
    id: int
    event: str
    annotator: str  # by today's name
    intent: str  # by today's name
    made_intent: bool
    labelled: int
    left_out: LeftOut
    test_ids: list[int]  # the test samples that it left out, and that still lack the intent
    time: datetime
    undone: bool


@dataclass(frozen=True)
class Undone:
    labels: int  # taken back
    kept: int  # of their samples, those that somebody has labelled since, which keep that label
    withdrew_intent: bool  # the action had added the intent, and it has left the dataset again
    archived_intent: bool = False  # or it has been archived, since a run or a job may know it
    stopped_training: bool = False  # an automatic one, which may have read the labels
    learned_by: int | None = None  # the active run, if it was trained on the labels


def label_mark(dataset: Dataset) -> int:
    """Gives the id of the log's last entry. Read it before the labels that a person is shown, and pass it as `seen`."""
    return dataset.store.scalar(_MARK)


def only_test_samples(dataset: Dataset, turn_ids: Collection[int]) -> bool:
    """Says whether all of these are in the test split, so that no intent could be given to them at once."""
    with dataset.store.read() as connection:
        return {row.is_test for row in _samples(connection, dataset.id, turn_ids)} == {True}


def preview(
    dataset: Dataset, turn_ids: Collection[int], intent: str, *, annotator: str, new_intent: bool = False
) -> Preview:
    """Says what `label_many` would do now, and refuses what it would refuse."""
    anothers = exists().where(_of_turn, labels.c.source == "person", ~is_by(labels.c.annotator, annotator), log.stands)
    flagged = turns.c.id.in_(select(actions.c.turn_id).where(actions.c.dataset_id == dataset.id, open_flag))
    with dataset.store.read() as connection:
        seen, names = connection.execute(_MARK).scalar_one(), names_in(connection, dataset.id)
        name, intent_id, is_new = _meant(connection, dataset.id, intent, new_intent)
        rows = _samples(connection, dataset.id, turn_ids, anothers.label("by_others"), flagged.label("flagged"))
    todo, test_ids, left_out = _sorted_out(rows, len(set(turn_ids)), intent_id, ())
    return Preview(
        intent=name,
        is_new=is_new,
        near=log.near_name(name, [one for one in names.values() if one != name]) if is_new else None,
        changes=dict(Counter(names.get(row.intent_id) for row in todo).most_common()),
        left_out=left_out,
        test_ids=test_ids,
        by_others=sum(row.by_others for row in todo),
        flagged=sum(row.flagged for row in todo),
        seen=seen,
    )


def label_many(
    dataset: Dataset,
    turn_ids: Collection[int],
    intent: str,
    *,
    annotator: str,
    event: str,
    seen: int | None,
    new_intent: bool = False,
) -> BulkAction:
    """Gives the samples the intent, as one action. A repeated `event` does nothing, and gives the same action.

    A sample whose label has been given or undone since `seen`, a `label_mark`, is left as it is. A name that no intent
    has is refused, unless `new_intent` says that it is meant. So is an action that would label nothing.
    """
    with dataset.store.labelling(annotator) as connection:
        options: dict[str, Any] = {"annotator": annotator, "event": event, "seen": seen, "new_intent": new_intent}
        return label_many_in(connection, dataset.id, turn_ids, intent, **options)


def label_many_in(
    connection: Connection,
    dataset_id: int,
    turn_ids: Collection[int],
    intent: str,
    *,
    annotator: str,
    event: str,
    seen: int | None,
    new_intent: bool = False,
) -> BulkAction:
    """Does what `label_many` does, within a transaction."""
    receipt = _ACTIONS.where(bulk_actions.c.event == event)
    if done := connection.execute(receipt).first():
        return _action(connection, done)
    name, intent_id, is_new = _meant(connection, dataset_id, intent, new_intent)
    changed = () if seen is None else set(connection.scalars(select(labels.c.turn_id).where(labels.c.id > seen)))
    todo, test_ids, left_out = _sorted_out(
        _samples(connection, dataset_id, turn_ids), len(set(turn_ids)), intent_id, changed
    )
    if not todo:
        raise _nothing_to_label(left_out, name)
    ids = [row.id for row in todo]
    added = log.append(connection, dataset_id, ids, name, annotator=annotator, new_intent=new_intent)
    if is_new and intent_id:
        digit = next(free_digits(connection, dataset_id), None)
        connection.execute(update(intents).filter_by(id=intent_id).values(archived=None, digit=digit))
    row = {"dataset_id": dataset_id, "event": event, "annotator": annotator.strip(), "left_out": asdict(left_out)}
    row |= {"intent": intent_ids_in(connection, dataset_id)[name], "made_intent": is_new}
    row |= {"own_labels": ranges_of(np.array(added)), "test_turns": ranges_of(np.array(test_ids, np.int64))}
    connection.execute(insert(bulk_actions), row)
    return _action(connection, connection.execute(receipt).one())


def undo_many(dataset: Dataset, action_id: int, *, annotator: str) -> Undone:
    """Takes back one of the annotator's own bulk actions. Later labels stay, and undoing it again does nothing.

    An intent that the action added goes too if nothing else is labelled with it, or is archived if a run knows it.
    An automatic training that began after the action is cancelled.
    """
    with dataset.store.labelling(annotator) as connection:
        return undo_many_in(connection, dataset.id, action_id, annotator=annotator)


def undo_many_in(connection: Connection, dataset_id: int, action_id: int, *, annotator: str) -> Undone:
    """Does what `undo_many` does, within a transaction."""
    done = bulk_actions.c
    query = _ACTIONS.add_columns(is_by(done.annotator, annotator).label("is_own"))
    if not (action := connection.execute(query.where(done.id == action_id, done.dataset_id == dataset_id)).first()):
        raise InputError("This dataset has no bulk action {id}.", id=action_id)
    if not action.is_own:
        raise InputError("{who} gave these labels, and nobody else can undo them.", who=action.who)
    if action.undone_at:
        return Undone(0, 0, False)
    later = labels.alias("later")
    followed = exists().where(later.c.turn_id == labels.c.turn_id, later.c.id > labels.c.id, log.standing(later))
    given = select(labels.c.id, followed.where(later.c.source == "person"))
    standing = dict(connection.execute(given.where(_standing_among(action.own_labels))).all())
    log.take_back(connection, dataset_id, list(standing), annotator=annotator)
    connection.execute(update(bulk_actions).filter_by(id=action_id).values(undone_at=now()))
    working = connection.execute(select(jobs).where(jobs.c.dataset_id == dataset_id, jobs.c.status.in_(OPEN))).all()
    fate = action.made_intent and _remove_intent(connection, dataset_id, action.intent, busy=bool(working))
    misled = [job.id for job in working if job.options.get("automatic") and job.created_at >= action.created_at]
    connection.execute(update(jobs).where(jobs.c.id.in_(misled)).values(status="cancelled"))
    active = select(runs.c.id).filter_by(dataset_id=dataset_id, active=True)
    learned_by = connection.scalar(active.where(runs.c.label_mark >= min(standing))) if standing else None
    return Undone(
        len(standing), sum(standing.values()), fate == "withdrawn", fate == "archived", bool(misled), learned_by
    )


def _remove_intent(connection: Connection, dataset_id: int, id: int, *, busy: bool) -> str | None:
    """Withdraws the intent if it is unused, and says what became of it. A job at work may yet store a use of it."""
    if withdraw_unused(connection, dataset_id, [id]):
        if not busy:
            return "withdrawn"
        connection.execute(update(intents).filter_by(id=id).values(merged_intent_id=None, archived=True))
    return "archived" if connection.scalar(select(intents.c.archived).filter_by(id=id)) else None


def recent_actions(dataset: Dataset, annotator: str | None = None, *, limit: int | None = None) -> list[BulkAction]:
    """Gives the bulk actions of one annotator or of all, the latest first, that have a label left to take back."""
    query = _ACTIONS.where(bulk_actions.c.dataset_id == dataset.id, bulk_actions.c.undone_at.is_(None))
    query = query.where(is_by(bulk_actions.c.annotator, annotator)) if annotator else query
    with dataset.store.read() as connection:
        rows = connection.execute(query.order_by(bulk_actions.c.id.desc())).all()
        left = (row for row in rows if connection.scalar(select(exists().where(_standing_among(row.own_labels)))))
        return [_action(connection, row) for row in islice(left, limit)]


_MARK = select(func.coalesce(func.max(labels.c.id), 0))
_of_turn = labels.c.turn_id == turns.c.id
_ACTIONS = select(bulk_actions, named(bulk_actions.c.annotator).label("who"), intents.c.name, intents.c.id.label("now"))
_ACTIONS = _ACTIONS.join_from(bulk_actions, intents, intents.c.id == log.today(bulk_actions.c.intent))


def _standing_among(label_ids: Ranges) -> ColumnElement[bool]:
    return among(labels.c.id, label_ids) & log.stands


def _action(connection: Connection, row: Any) -> BulkAction:
    lacking = select(turns.c.id).where(among(turns.c.id, row.test_turns), turns.c.intent_id.is_distinct_from(row.now))
    return BulkAction(
        id=row.id,
        event=row.event,
        annotator=row.who,
        intent=row.name,
        made_intent=row.made_intent,
        labelled=size_of(row.own_labels),
        left_out=LeftOut(**row.left_out),
        test_ids=sorted(connection.scalars(lacking)) if row.test_turns else [],
        time=row.created_at,
        undone=row.undone_at is not None,
    )


def _meant(connection: Connection, dataset_id: int, name: str, new_intent: bool) -> tuple[str, int | None, bool]:
    """Gives today's name and the id of the intent that a name or display name means, and whether it is to be added.

    An archived intent that labels nothing, such as an undone action leaves, can be added again.
    """
    name = checked_name(name, Message("An intent"))
    known = {row.id: row for row in connection.execute(select(intents).filter_by(dataset_id=dataset_id))}
    names = names_in(connection, dataset_id)
    shown_as = (id for id in names if name in (known[id].display_names or {}).values())
    if (id := intent_ids_in(connection, dataset_id).get(name) or next(shown_as, None)) is None:
        if not new_intent:
            raise log.no_such_intent(name, names.values())
        return name, None, True
    if known[id].archived and (not new_intent or connection.scalar(select(exists().where(turns.c.intent_id == id)))):
        raise InputError("{intent!r} is archived. Restore it before you label with it.", intent=names[id])
    return names[id], id, bool(known[id].archived)


def _samples(connection: Connection, dataset_id: int, turn_ids: Collection[int], *more: Any) -> Sequence[Any]:
    if (count := len(ids := sorted(set(turn_ids)))) > MAX_SAMPLES:
        raise InputError(
            "At most {most:,} samples can be labelled at once, not {count:,}. Narrow the list.",
            most=MAX_SAMPLES,
            count=count,
        )
    query = select(*turns.c["id", "intent_id"], (turns.c.split == "test").label("is_test"), *more)
    query = query.where(turns.c.id.in_(inlined(ids)), unindexed(turns.c.dataset_id) == dataset_id, is_sample)
    return connection.execute(query.order_by(turns.c.id)).all()


def _sorted_out(
    rows: Sequence[Any], chosen: int, intent_id: int | None, changed: Collection[int]
) -> tuple[list[Any], list[int], LeftOut]:
    """Gives the samples that are to be labelled and the ids of the test samples, and counts all that are left out."""
    lacking = [row for row in rows if intent_id is None or row.intent_id != intent_id]
    test_ids = [row.id for row in lacking if row.is_test]
    todo = [row for row in lacking if not row.is_test and row.id not in changed]
    left_out = LeftOut(
        gone=chosen - len(rows),
        already=len(rows) - len(lacking),
        test=len(test_ids),
        changed=len(lacking) - len(test_ids) - len(todo),
    )
    return todo, test_ids, left_out


def _nothing_to_label(left_out: LeftOut, intent: str) -> InputError:
    if left_out.changed:
        return InputError("These labels have been changed meanwhile, so nothing was saved. Look again.")
    if left_out.test:
        return InputError("Only test samples would change, and those are never labelled in bulk.")
    if left_out.already:
        return InputError("These samples already have the label {intent!r}.", intent=intent)
    return InputError("There is no sample to label. The import that added these may have been undone.")
