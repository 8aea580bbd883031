"""Runs long work as jobs. A dataset's jobs run in the order they were asked for, but none waits for an analysis.

A job runs in a process of its own, which outlives the page and the app, or in the command that asked for it.
"""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import takewhile
from typing import Any

import psutil

from db.data.datasets import Dataset
from db.workspace.access import Role
from db.workspace.jobs import DIED, OPEN, Job, add_job, open_jobs, recent_jobs, update_job
from gisnn.errors import InputError
from gisnn.messages import Message
from gisnn.progress import Progress, silent
from workflows import standby

_REPORT_SECONDS = 0.5
_QUICK = ("train", "score")
_AWAITED = (
    "analyse",
    "refresh",
)  # A person waits for their results. Both write the evidence, so they take turns.


class Cancelled(InputError):
    pass


def start(dataset: Dataset, task: str, *, role: Role = "admin", **options: Any) -> None:
    """Starts one of `workflows.tasks.TASKS` in the background, unless the same job is already open.

    A lower `role` is for the work that follows from labelling, which nobody asks for.
    """
    job_id = add_job(dataset, task, options, once=True, role=role)
    if job_id is None:
        return
    settings = {"GISNN_DB": dataset.store.backend.location}  # It may hold a password, and arguments are public.
    ready = standby.hand_over(job_id, dataset.name, settings) if task in _AWAITED else None
    worker = ready or standby.start_process("work", str(job_id), f"--dataset={dataset.name}", settings=settings)
    own = replace(dataset, store=dataset.store.unvisited())
    threading.Thread(target=_watch, args=(own, job_id, worker, ready is not None), daemon=True).start()


def start_unasked(dataset: Dataset, task: str, **options: Any) -> bool:
    """Starts one job of a task at a time. One that failed or was cancelled waits until another job has been done."""
    if not dataset.store.may("annotator"):
        return False
    recent = recent_jobs(dataset)
    stopped = takewhile(lambda job: job.status in ("failed", "cancelled"), recent)
    if any(job.task == task and job.status in OPEN for job in recent):
        return False
    if due := not any((job.task, job.options) == (task, options) for job in stopped):
        start(dataset, task, role="annotator", **options)
    return due


def cancel(dataset: Dataset, job_id: int) -> bool:
    """Has the job stop at its next report and store nothing more. Gives False if it had already ended."""
    return update_job(dataset, job_id, status="cancelled")


@contextmanager
def in_this_process(dataset: Dataset, task: str, progress: Progress, **options: Any) -> Iterator[Progress]:
    """Makes the work inside a job, which the app shows and can cancel."""
    job_id = add_job(dataset, task, options, once=False)
    assert job_id is not None
    with working_on(dataset, job_id, progress) as report:
        yield report


@contextmanager
def working_on(dataset: Dataset, job_id: int, progress: Progress = silent) -> Iterator[Progress]:
    """Waits for the job's turn, and records how the work inside goes and ends."""
    reported = 0.0

    def report(share: float, step: str) -> None:
        nonlocal reported
        progress(share, step)
        if share >= 1 or time.monotonic() - reported > _REPORT_SECONDS:
            if not update_job(dataset, job_id, status="running", share=float(share), step=step):
                raise Cancelled("Cancelled.")
            reported = time.monotonic()

    with dataset.store.backend.presence() as mark:
        try:
            update_job(dataset, job_id, process=mark)
            while _must_wait(open_jobs(dataset), job_id):
                progress(0, Message("Waiting for an earlier job on this dataset"))
                time.sleep(_REPORT_SECONDS)
            report(0, Message("Starting"))
            yield report
        except KeyboardInterrupt:
            cancel(dataset, job_id)
            raise
        except Exception as error:
            cause = error.message if isinstance(error, InputError) else f"{type(error).__name__}: {error}"[:1000]
            update_job(dataset, job_id, status="failed", step=cause)
            raise
        update_job(dataset, job_id, status="done", share=1)


def _must_wait(queue: list[Job], job_id: int) -> bool:
    own = next((job for job in queue if job.id == job_id), None)
    if own is None:
        return False
    ahead = (own.task, *_QUICK, *(_AWAITED if own.task in _AWAITED else ()))
    return any(job.id < job_id and job.task in ahead for job in queue)


def _watch(dataset: Dataset, job_id: int, worker: psutil.Popen, stood_by: bool) -> None:
    if worker.wait():  # It may have died before it had taken the job.
        with suppress(InputError):
            update_job(dataset, job_id, status="failed", step=DIED)
    if stood_by:  # Its successor starts only now, so as not to slow the job.
        standby.keep_one_ready()
