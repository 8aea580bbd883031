"""Long work as jobs. A dataset's jobs run in the order they were asked for, but none waits for an analysis.

A job runs in a process of its own, which outlives the page and the app, or in the command that asked for it.
"""

import os
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import psutil

from db.datasets import Dataset
from db.jobs import OPEN, Job, add_job, recent_jobs, update_job
from gisnn.errors import InputError
from gisnn.progress import Progress, silent

_CLI = Path(__file__).parents[1] / "cli.py"
_REPORT_SECONDS = 0.5
_QUICK = ("train", "score")


class Cancelled(InputError):
    pass


def start(dataset: Dataset, task: str, **options: Any) -> None:
    """Starts one of `workflows.tasks.TASKS` in the background, unless the same job is already open."""
    jobs_of(dataset)
    job_id = add_job(dataset, task, options, _identity(psutil.Process()), once=True)
    if job_id is None:
        return
    command = [
        sys.executable,
        str(_CLI),
        "work",
        str(job_id),
        f"--db={dataset.store.path}",
        f"--dataset={dataset.name}",
    ]
    spare_core = {"OMP_NUM_THREADS": str(max((psutil.cpu_count(logical=False) or 1) - 1, 1))}
    worker = psutil.Popen(
        command,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        start_new_session=True,
        env=spare_core | dict(os.environ),
    )
    update_job(dataset, job_id, process=_identity(worker))
    with suppress(psutil.Error):  # so that pages stay quick meanwhile
        worker.nice(psutil.BELOW_NORMAL_PRIORITY_CLASS if sys.platform == "win32" else 10)
    threading.Thread(target=worker.wait, daemon=True).start()


def cancel(dataset: Dataset, job_id: int) -> None:
    """The job stops at its next report, and stores nothing more."""
    update_job(dataset, job_id, status="cancelled")


def jobs_of(dataset: Dataset) -> list[Job]:
    """The recent jobs, newest first. One whose process has died is marked as failed."""
    failure = {
        "status": "failed",
        "step": "Its process ended before it finished. It may have run out of memory.",
    }
    return [
        replace(job, **failure)  # type: ignore[arg-type]
        if job.status in OPEN and not _alive(job.process) and update_job(dataset, job.id, **failure)
        else job
        for job in recent_jobs(dataset)
    ]


def open_jobs(dataset: Dataset) -> list[Job]:
    """The oldest first."""
    return [job for job in reversed(jobs_of(dataset)) if job.status in OPEN]


@contextmanager
def in_this_process(dataset: Dataset, task: str, progress: Progress, **options: Any) -> Iterator[Progress]:
    """Makes the work inside a job, which the app shows and can cancel."""
    job_id = add_job(dataset, task, options, _identity(psutil.Process()), once=False)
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
        if step == "Saving" or time.monotonic() - reported > _REPORT_SECONDS:
            if not update_job(dataset, job_id, status="running", share=share, step=step):
                raise Cancelled("Cancelled.")
            reported = time.monotonic()

    try:
        while _must_wait(open_jobs(dataset), job_id):
            progress(0, "Waiting for an earlier job on this dataset")
            time.sleep(_REPORT_SECONDS)
        report(0, "Starting")
        yield report
    except KeyboardInterrupt:
        cancel(dataset, job_id)
        raise
    except Exception as error:
        cause = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
        update_job(dataset, job_id, status="failed", step=cause[:1000])
        raise
    update_job(dataset, job_id, status="done", share=1)


def _must_wait(queue: list[Job], job_id: int) -> bool:
    own = next((job for job in queue if job.id == job_id), None)
    return own is not None and any(job.id < job_id and job.task in (own.task, *_QUICK) for job in queue)


def _identity(process: psutil.Process) -> list[float]:
    """Process ids are used again, so the start time goes with one."""
    return [process.pid, process.create_time()]


def _alive(identity: list[float]) -> bool:
    try:
        process = psutil.Process(int(identity[0]))
        return abs(process.create_time() - identity[1]) < 5 and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False
