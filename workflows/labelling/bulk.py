"""Labels many samples at once, and starts the retraining that their labels make due."""

from collections.abc import Collection

from db.data.datasets import Dataset
from db.labelling import bulk
from db.labelling.bulk import (
    MAX_SAMPLES,
    BulkAction,
    LeftOut,
    Preview,
    Undone,
    label_mark,
    only_test_samples,
    preview,
    recent_actions,
    undo_many,
)
from db.labelling.settings import settings_of
from db.models.runs import active_run
from workflows.labelling.retraining import retrain_if_due

__all__ = [
    "MAX_SAMPLES",
    "BulkAction",
    "LeftOut",
    "Preview",
    "Undone",
    "label_many",
    "label_mark",
    "only_test_samples",
    "preview",
    "recent_actions",
    "retrain_after_labels",
    "undo_many",
]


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
    """Does what `db.labelling.bulk.label_many` does, and then starts a training if one is due."""
    done = bulk.label_many(
        dataset, turn_ids, intent, annotator=annotator, event=event, seen=seen, new_intent=new_intent
    )
    retrain_after_labels(dataset)
    return done


def retrain_after_labels(dataset: Dataset) -> bool:
    """Starts a training if the dataset's settings make one due, and says so."""
    return retrain_if_due(dataset, active_run(dataset), settings_of(dataset))
