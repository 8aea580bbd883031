"""Lists what a background job can do, and starts the jobs that keep derived data up to date."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import takewhile
from typing import Any

from db.data.datasets import Dataset
from db.models.runs import Run, all_runs, chosen_run
from db.queries.freshness import needs_likeness, needs_scoring
from db.workspace.jobs import OPEN, recent_jobs
from gisnn.errors import InputError
from gisnn.messages import Message
from gisnn.progress import Progress, portion
from workflows import jobs
from workflows.diagnosis.analysis import analyse, retest
from workflows.labelling.curve import learning_curve
from workflows.models.scoring import is_measured, measure, score_missing
from workflows.models.training import train_run


def train_and_retest(dataset: Dataset, model: str = "default", **options: Any) -> Run:
    """Trains a run as `train_run` does, and then repeats for it the behavioural tests of any earlier analysis."""
    run = train_run(dataset, model, **options)
    retest(dataset, run, options.get("device"))
    return run


def _score(dataset: Dataset, *, runs: list[int], measuring: bool = False, progress: Progress) -> None:
    for at, id in enumerate(runs):
        share = portion(progress, at / len(runs), (at + 1) / len(runs))
        for run in (run for run in all_runs(dataset) if run.id == id):  # it may have been deleted meanwhile
            run = score_missing(dataset, run, progress=share)
            if measuring and not is_measured(dataset, run):
                share(0.5, Message("Measuring attention and the gate"))
                measure(dataset, run)


def _compare(dataset: Dataset, *, progress: Progress) -> None:
    from workflows.diagnosis.evidence import refresh_likeness

    refresh_likeness(dataset)


def _analyse(dataset: Dataset, *, run: int | None = None, progress: Progress) -> None:
    analyse(dataset, chosen_run(dataset, run), progress=progress)


TASKS: dict[str, Callable[..., object]] = {
    "train": train_and_retest,
    "score": _score,
    "measure": partial(_score, measuring=True),  # It is apart from "score", so no training waits for it.
    "compare": _compare,
    "analyse": _analyse,
    "curve": learning_curve,
}


def work(dataset: Dataset, job_id: int) -> None:
    """Does a job, which is all that a background process does. The cause of a failure goes into the job's record."""
    job = next(job for job in recent_jobs(dataset) if job.id == job_id)
    with suppress(InputError), jobs.working_on(dataset, job_id) as progress:
        TASKS[job.task](dataset, **job.options, progress=progress)


def keep_scored(dataset: Dataset, run: Run, *others: Run) -> None:
    """Has these runs' answers refreshed in the background, and after that the first one's nearest samples."""
    if behind := [one.id for one in (run, *others) if needs_scoring(dataset, one)]:
        _start_unasked(dataset, "score", runs=behind)
    elif needs_likeness(run):
        _start_unasked(dataset, "compare")


def keep_measured(dataset: Dataset, runs: list[Run]) -> None:
    """Has these runs scored, and their attention and gate measured, on today's test split in the background."""
    if behind := [run.id for run in runs if needs_scoring(dataset, run) or not is_measured(dataset, run)]:
        _start_unasked(dataset, "measure", runs=behind)


def _start_unasked(dataset: Dataset, task: str, **options: Any) -> None:
    """Starts one job of a task at a time. One that failed or was cancelled waits until another job has been done."""
    if not dataset.store.may("annotator"):
        return
    recent = recent_jobs(dataset)
    stopped = takewhile(lambda job: job.status in ("failed", "cancelled"), recent)
    if any(job.task == task and job.status in OPEN for job in recent):
        return
    if not any((job.task, job.options) == (task, options) for job in stopped):
        jobs.start(dataset, task, role="annotator", **options)
