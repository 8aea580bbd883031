"""Stores what people decide about a group: to accept it as an intent, to dismiss it, or to take either back."""

from collections.abc import Collection
from typing import Any

from sqlalchemy import Connection, select, update

from db.data.datasets import Dataset
from db.discovery.records import Group, groups_in
from db.labelling.bulk import BulkAction, Undone, label_many_in, undo_many_in
from db.schema.base import now
from db.schema.bulk import bulk_actions
from db.schema.discovery import group_samples, groups
from gisnn.errors import InputError


def group_with(dataset: Dataset, group_id: int) -> Group:
    with dataset.store.read() as connection:
        return _group(connection, dataset, group_id)


def accept(
    dataset: Dataset, group_id: int, turn_ids: Collection[int], intent: str, *, annotator: str, event: str, seen: int
) -> BulkAction:
    """Labels the chosen samples of a group as one bulk action, which adds the intent if its name is new.

    `event` and `seen` are those of `db.labelling.bulk.label_many`, so a repeat does nothing, and neither a test
    sample nor one that has been labelled meanwhile gets the label.
    """
    options: dict[str, Any] = {"annotator": annotator, "event": event, "seen": seen, "new_intent": True}
    with dataset.store.labelling(annotator) as connection:
        if connection.scalar(select(bulk_actions.c.id).filter_by(event=event)):
            return label_many_in(connection, dataset.id, turn_ids, intent, **options)
        require_open(_group(connection, dataset, group_id))
        done = label_many_in(connection, dataset.id, turn_ids, intent, **options)
        connection.execute(update(groups).filter_by(id=group_id).values(bulk_action=done.id))
    return done


def undo_accepting(dataset: Dataset, group_id: int, *, annotator: str) -> Undone:
    """Undoes the annotator's own acceptance of a group, which is then open again. Undoing it again does nothing."""
    with dataset.store.labelling(annotator) as connection:
        if (action := _group(connection, dataset, group_id).action) is None:
            return Undone(0, 0, False)
        return undo_many_in(connection, dataset.id, action, annotator=annotator)


def dismiss(dataset: Dataset, group_id: int, *, annotator: str) -> None:
    """Puts a group away for everybody, until somebody brings it back. No label changes."""
    with dataset.store.labelling(annotator) as connection:
        if (group := _group(connection, dataset, group_id)).state != "dismissed":
            require_open(group)
            connection.execute(update(groups).filter_by(id=group_id).values(dismissed_by=annotator, dismissed_at=now()))


def bring_back(dataset: Dataset, group_id: int) -> None:
    """Makes a dismissed group the first of the open ones, with any samples that have joined it since."""
    with dataset.store.write("annotator") as connection:
        if _group(connection, dataset, group_id).state == "dismissed":
            opened = {"dismissed_by": None, "dismissed_at": None, "place": -1}
            connection.execute(update(groups).filter_by(id=group_id).values(opened))
            connection.execute(update(group_samples).filter_by(group_id=group_id).values(joined=False))


def require_open(group: Group) -> None:
    if group.state == "accepted":
        raise InputError(
            "{who} has already accepted this group as {intent!r}, so nothing was changed.",
            who=group.decided_by,
            intent=group.intent,
        )
    if group.state == "dismissed":
        raise InputError(
            "{who} has dismissed this group, so nothing was changed. Bring it back first.", who=group.decided_by
        )


def _group(connection: Connection, dataset: Dataset, group_id: int) -> Group:
    if 0 < group_id < 2**31 and (found := groups_in(connection, dataset.id, groups.c.id == group_id)):
        return found[0]
    raise InputError(
        "The dataset {dataset!r} has no group {group}. A later discovery may have replaced it.",
        dataset=dataset.name,
        group=group_id,
    )
