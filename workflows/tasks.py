"""What a background job can be."""

from collections.abc import Callable
from contextlib import suppress

from db.datasets import Dataset
from db.jobs import recent_jobs
from db.predictions import unscored_after
from db.runs import Run, chosen_run
from gisnn.errors import InputError
from gisnn.progress import Progress
from workflows import jobs
from workflows.curve import learning_curve
from workflows.errors import analyse
from workflows.scoring import score_missing
from workflows.training import train_run


def _score(dataset: Dataset, *, run: int, progress: Progress) -> None:
    score_missing(dataset, chosen_run(dataset, run), progress=progress)


def _analyse(dataset: Dataset, *, run: int | None = None, progress: Progress) -> None:
    analyse(dataset, chosen_run(dataset, run), progress=progress)


TASKS: dict[str, Callable[..., object]] = {
    "train": train_run,
    "score": _score,
    "analyse": _analyse,
    "curve": learning_curve,
}


def work(dataset: Dataset, job_id: int) -> None:
    """The whole life of a background process. Why it failed is in the job's record."""
    job = next(job for job in recent_jobs(dataset) if job.id == job_id)
    with suppress(InputError), jobs.working_on(dataset, job_id) as progress:
        TASKS[job.task](dataset, **job.options, progress=progress)


def keep_scored(dataset: Dataset, run: Run) -> None:
    """Has new samples scored in the background. A scoring that failed or was cancelled waits for another job."""
    if dataset.store.may("annotator") and unscored_after(dataset, run) is not None:
        last = next(iter(recent_jobs(dataset)), None)
        if not (last and last.task == "score" and last.status != "done" and last.options == {"run": run.id}):
            jobs.start(dataset, "score", role="annotator", run=run.id)
