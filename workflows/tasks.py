"""Lists what a background job can do, and starts the jobs that keep derived data up to date."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from db.data.datasets import Dataset
from db.models.runs import Run, all_runs, chosen_run
from db.queries.freshness import needs_likeness, needs_refresh, needs_scoring
from db.workspace.jobs import OPEN, recent_jobs
from gisnn.errors import InputError
from gisnn.messages import Message
from gisnn.outside.model import ModelError
from gisnn.progress import Progress, portion
from workflows import jobs
from workflows.diagnosis.analysis import analyse, retest
from workflows.diagnosis.table_4 import train_table_4
from workflows.labelling.curve import learning_curve
from workflows.models.scoring import is_measured, measure, score_missing
from workflows.models.training import train_run
from workflows.serving.guard import guard_run


def train_and_retest(dataset: Dataset, model: str = "default", **options: Any) -> Run:
    """Trains a run as `train_run` does, and then repeats for it the behavioural tests of any earlier analysis."""
    run = train_run(dataset, model, **options)
    retest(dataset, run, options.get("device"))
    return run


def _score(dataset: Dataset, *, runs: list[int], measuring: bool = False, progress: Progress) -> None:
    """Goes on past an outside model that fails, and reports it at the end."""
    failures = []
    for at, id in enumerate(runs):
        share = portion(progress, at / len(runs), (at + 1) / len(runs))
        for run in (run for run in all_runs(dataset) if run.id == id):  # it may have been deleted meanwhile
            try:
                run = score_missing(dataset, run, progress=share)
            except ModelError as error:
                failures.append(error)
            if measuring and not is_measured(dataset, run):
                share(0.5, Message("Measuring attention and the gate"))
                measure(dataset, run)
    if failures:
        raise failures[0]


def _compare(dataset: Dataset, *, progress: Progress) -> None:
    from workflows.diagnosis.evidence import refresh_likeness

    refresh_likeness(dataset)


def _analyse(dataset: Dataset, *, run: int | None = None, progress: Progress) -> None:
    jobs.start(dataset, "plan", run=analyse(dataset, chosen_run(dataset, run), progress=progress).id)


def _refresh(dataset: Dataset, *, run: int, progress: Progress) -> None:
    analyse(dataset, chosen_run(dataset, run), networks=False, progress=progress)


def _behaviour(dataset: Dataset, *, run: int, progress: Progress) -> None:
    from workflows.diagnosis.behaviour import behaviour_on_request

    behaviour_on_request(dataset, chosen_run(dataset, run), progress=progress)


def _table_4(dataset: Dataset, *, run: int, progress: Progress) -> None:
    train_table_4(dataset, chosen_run(dataset, run), progress=progress)


def _plan(dataset: Dataset, *, run: int, progress: Progress) -> None:
    from workflows.fixes.planning import make_plan

    make_plan(dataset, chosen_run(dataset, run), progress=progress)


def _guard(dataset: Dataset, *, run: int, progress: Progress) -> None:
    guard_run(dataset, score_missing(dataset, chosen_run(dataset, run), progress=progress), progress=progress)


def _discover(dataset: Dataset, *, progress: Progress) -> None:
    from workflows.discovery.finding import discover

    discover(dataset, progress=progress)


def _news(dataset: Dataset, *, batch: int, progress: Progress) -> None:
    from workflows.news.finding import find_news

    find_news(dataset, batch, progress=progress)


TASKS: dict[str, Callable[..., object]] = {
    "train": train_and_retest,
    "score": _score,
    "measure": partial(_score, measuring=True),  # It is apart from "score", so no training waits for it.
    "compare": _compare,
    "analyse": _analyse,
    "refresh": _refresh,
    "behaviour": _behaviour,
    "table_4": _table_4,
    "plan": _plan,
    "guard": _guard,
    "curve": learning_curve,
    "discover": _discover,
    "news": _news,
}


def work(dataset: Dataset, job_id: int) -> None:
    """Does a job, which is all that a background process does. The cause of a failure goes into the job's record."""
    job = next(job for job in recent_jobs(dataset) if job.id == job_id)
    with suppress(InputError), jobs.working_on(dataset, job_id) as progress:
        TASKS[job.task](dataset, **job.options, progress=progress)


def keep_scored(dataset: Dataset, run: Run, *others: Run) -> None:
    """Has these runs' answers refreshed in the background, and after that the first one's nearest samples."""
    if behind := [one.id for one in (run, *others) if needs_scoring(dataset, one)]:
        jobs.start_unasked(dataset, "score", runs=behind)
    elif needs_likeness(dataset, run):
        jobs.start_unasked(dataset, "compare")


def keep_analysed(dataset: Dataset, run: Run, *, refresh: bool = True) -> bool:
    """Starts the dataset's first analysis or, if `refresh`, has the last one follow the data. Says whether it did.

    Only the active run is analysed unasked, and a first analysis that failed or was cancelled waits to be asked for.
    """
    recent = recent_jobs(dataset)
    if not run.active or any(job.task in ("analyse", "refresh") and job.status in OPEN for job in recent):
        return False
    if run.evidence.answered_marks is not None:
        return refresh and needs_refresh(dataset, run) and jobs.start_unasked(dataset, "refresh", run=run.id)
    own = (job for job in recent if job.task == "analyse" and job.options.get("run", run.id) == run.id)
    if due := dataset.store.may("admin") and all(job.status == "done" for job in own):
        jobs.start(dataset, "analyse", run=run.id)
    return due


def keep_measured(dataset: Dataset, runs: list[Run]) -> None:
    """Has these runs scored, and their attention and gate measured, on today's test split in the background."""
    if behind := [run.id for run in runs if needs_scoring(dataset, run) or not is_measured(dataset, run)]:
        jobs.start_unasked(dataset, "measure", runs=behind)
