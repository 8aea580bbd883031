"""Gives what may be said of a batch today. A statement that the data has moved on from is left out, and found again."""

from dataclasses import dataclass
from datetime import timedelta

from analysis.news.chance import LEAST_VOICES
from db.data.datasets import Dataset
from db.data.imports import chosen_imports
from db.models.runs import Run, active_run
from db.news.batches import Batch, later_batches
from db.news.records import MANY_LABELS, Statement, dismiss, labels_since, marks_of, stored_news
from db.schema.base import now
from gisnn.errors import InputError
from gisnn.progress import Progress, silent
from workflows import jobs

__all__ = [
    "Batch",
    "News",
    "Statement",
    "batch_with",
    "current_news",
    "dismiss",
    "fresh_batch",
    "keep_compared",
    "later_batches",
    "news_of",
    "start_comparing",
]

FRESH = timedelta(days=14)
"""Overview shows an import unasked for this long."""

_OF_LABELS = {"label", "shift"}


@dataclass(frozen=True)
class News:
    statements: list[Statement]  # those that are true today
    compared: list[str]  # the measures that could be compared fairly
    current: bool  # if not, a new comparison may say more


def fresh_batch(dataset: Dataset, batches: list[Batch]) -> Batch | None:
    """Gives the latest batch that is large enough to be compared, unless it is old or has been dismissed."""
    latest = next((one for one in reversed(batches) if one.turns >= LEAST_VOICES), None)
    return latest if latest and now() - latest.time < FRESH and not stored_news(dataset, latest)[1] else None


def batch_with(dataset: Dataset, import_id: int | None) -> Batch:
    """Gives the batch that has this import, or else the latest. It says why if there is none."""
    batches = later_batches(dataset)
    if found := [one for one in batches if import_id is None or import_id in one.ids]:
        return found[-1]
    if import_id is None:
        raise InputError("Nothing has been added since the first import, so there is nothing to compare.")
    with dataset.store.read() as connection:
        (chosen,) = chosen_imports(connection, dataset.id, [import_id])
    if chosen.own_turns:
        raise InputError("Nothing came before import {id}, so there is nothing to compare it with.", id=import_id)
    raise InputError("Import {id} added no turns, so there is nothing to compare.", id=import_id)


def news_of(dataset: Dataset, run: Run | None, batch: Batch) -> News:
    """Gives what is stored and still holds, in a few short queries. `run` is the active one."""
    record, today = stored_news(dataset, batch)[0], marks_of(dataset, run, batch)
    if record is None or record.marks.texts != today.texts:
        return News([], [], current=False)
    labelled = labels_since(dataset, record.marks.label) if today.label != record.marks.label else 0
    stale = set(record.compared) - {"phrase"} if record.marks.answers != today.answers else set()
    stale |= _OF_LABELS.intersection(record.compared) if labelled else set()
    current = not stale and record.marks.answers == today.answers and labelled < MANY_LABELS
    return News([one for one in record.statements if one.measure not in stale], record.compared, current)


def keep_compared(dataset: Dataset, batch: Batch) -> bool:
    """Has the batch compared in the background, after any scoring, and says whether a comparison is under way."""
    started = jobs.start_unasked(dataset, "news", batch=batch.id)
    return started or any(job.task == "news" for job in jobs.open_jobs(dataset))


def start_comparing(dataset: Dataset, batch: Batch) -> None:
    """Starts a comparison that somebody asks for, as after one that failed or was cancelled."""
    jobs.start(dataset, "news", role="annotator", batch=batch.id)


def current_news(dataset: Dataset, batch: Batch, progress: Progress = silent) -> News:
    """Gives the batch's news, after comparing it in this process if need be."""
    from workflows.news.finding import find_news

    if not news_of(dataset, active_run(dataset), batch).current:
        find_news(dataset, batch.id, progress=progress)
    return news_of(dataset, active_run(dataset), batch)
