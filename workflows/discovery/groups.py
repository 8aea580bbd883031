"""Gives the pages and the command the stored groups, says when they are out of date, and acts on them."""

from collections.abc import Collection

from db.data.datasets import Dataset
from db.discovery import deciding
from db.discovery.deciding import bring_back, dismiss, group_with, require_open, undo_accepting
from db.discovery.records import (
    Discovery,
    Group,
    Member,
    accepted_by,
    examples_of,
    labelled_since,
    last_discovery,
    members_of,
    source_now,
    stored_groups,
    typical_members,
)
from db.labelling.annotators import can_teach
from db.labelling.bulk import BulkAction
from db.models.runs import active_run
from gisnn.messages import Message
from workflows import jobs
from workflows.labelling.bulk import retrain_after_labels

__all__ = [
    "Discovery",
    "Group",
    "Member",
    "accept",
    "accepted_by",
    "bring_back",
    "can_teach",
    "dismiss",
    "examples_of",
    "group_with",
    "is_training",
    "keep_discovered",
    "last_discovery",
    "members_of",
    "require_open",
    "start_discovery",
    "stored_groups",
    "typical_members",
    "undo_accepting",
    "waiting_groups",
    "why_outdated",
]


def waiting_groups(dataset: Dataset, *import_ids: int) -> list[Group]:
    """Gives the open groups, the likeliest first. With imports, it gives only those that have a sample from one."""
    return stored_groups(dataset, "open", import_ids)


def keep_discovered(dataset: Dataset) -> bool:
    """Starts a discovery in the background if turns have been added since the last, and says whether it did.

    Labels start none, since the groups would then change under whoever is working through them.
    """
    last = last_discovery(dataset)
    behind = source_now(dataset).turn_mark > (last.source.turn_mark if last else 0)
    return behind and jobs.start_unasked(dataset, "discover")


def start_discovery(dataset: Dataset) -> None:
    jobs.start(dataset, "discover", role="annotator")


def is_training(dataset: Dataset) -> bool:
    return any(job.task == "train" for job in jobs.open_jobs(dataset))


def why_outdated(dataset: Dataset, last: Discovery) -> Message | None:
    """Says what has changed since a discovery, if anything has that could give other groups."""
    then, now, run = last.source, source_now(dataset), active_run(dataset)
    if now.turn_mark > then.turn_mark:
        return Message("Samples have been added since these groups were found.")
    if now.edit_mark > then.edit_mark:
        return Message("Samples have been mended or removed since these groups were found.")
    if then.encoder != (run.about.encoder["name"] if run and run.about.encoder else None):
        return Message("The encoder has changed since these groups were found.")
    if now.intents != then.intents or labelled_since(dataset, then.label_mark):
        return Message("Labels or intents have changed since these groups were found.")
    return None


def accept(
    dataset: Dataset, group_id: int, turn_ids: Collection[int], intent: str, *, annotator: str, event: str, seen: int
) -> BulkAction:
    """Does what `db.discovery.deciding.accept` does, and then starts a training if one is due."""
    done = deciding.accept(dataset, group_id, turn_ids, intent, annotator=annotator, event=event, seen=seen)
    retrain_after_labels(dataset)
    return done
