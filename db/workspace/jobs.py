"""Keeps the record of background work, through which its process and the pages talk."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any, Literal

from sqlalchemy import ColumnElement, Connection, insert, select, update

from db.data.datasets import Dataset
from db.schema.base import now
from db.schema.workspace import jobs
from db.workspace.access import Role
from db.workspace.store import Store
from gisnn.errors import InputError
from gisnn.messages import Message

Status = Literal["waiting", "running", "done", "failed", "cancelled", "superseded"]
OPEN: tuple[Status, ...] = ("waiting", "running")
REFRESHES = ("score", "measure", "compare", "refresh", "plan", "discover", "news")
"""These are the tasks that start by themselves, to keep derived data up to date."""

DIED = Message("Its process ended before it finished. It may have run out of memory.")
_TO_START = timedelta(minutes=1)


@dataclass(frozen=True)
class Job:
    id: int
    task: str
    options: dict[str, Any]
    status: Status
    share: float
    step: str  # what it is doing, or why it failed, only ever to be shown
    process: list[float]  # see `Backend.presence`; empty until a process has taken the job
    created_at: datetime


_jobs = select(*jobs.c[*Job.__annotations__]).order_by(jobs.c.id.desc())
_open = jobs.c.status.in_(OPEN)


def recent_jobs(dataset: Dataset) -> list[Job]:
    """Gives the dataset's last 50 jobs, the newest first. One whose process has died shows as failed."""
    return _found(dataset, _jobs.limit(50))


def open_jobs(dataset: Dataset) -> list[Job]:
    """Gives the jobs that are waiting or running, the oldest first."""
    return [job for job in reversed(_found(dataset, _jobs.where(_open))) if job.status in OPEN]


def add_job(dataset: Dataset, task: str, options: dict[str, Any], *, once: bool, role: Role = "admin") -> int | None:
    """Adds a job, and gives its id. With `once`, it gives None instead if the same job is still open."""
    row = {"task": task, "options": options, "status": "waiting", "share": 0, "step": "", "process": []}
    with dataset.store.write(role, revises=False) as connection:
        living = _settle(dataset.store, connection, jobs.c.dataset_id == dataset.id)
        if once and any((job.task, job.options) == (task, options) for job in living):
            return None
        return connection.execute(insert(jobs).values(dataset_id=dataset.id, **row).returning(jobs.c.id)).scalar_one()


def update_job(dataset: Dataset, job_id: int, **values: Any) -> bool:
    """Changes an open job. If the job has ended, it changes nothing and gives False."""
    change = update(jobs).filter_by(id=job_id, dataset_id=dataset.id).where(_open)
    with dataset.store.write(revises=False) as connection:
        return bool(connection.execute(change.values(values)).rowcount)


def require_idle(store: Store, connection: Connection, dataset_id: int | None = None) -> None:
    """Refuses a change that a running job would undo, on one dataset or on all.

    A refresh gives way to a change of one dataset, since what it may yet store is checked against the edits, and it
    starts again by itself. It cannot give way to a restore, after which its ids mean other turns.
    """
    living = _settle(store, connection, *([jobs.c.dataset_id == dataset_id] if dataset_id else []))
    if any(job.task not in REFRESHES or not dataset_id for job in living):
        raise InputError("A job is still working on this data. Try again when it has ended, or cancel it.")
    connection.execute(update(jobs).where(jobs.c.id.in_([job.id for job in living])).values(status="superseded"))


def _found(dataset: Dataset, query: Any) -> list[Job]:
    def read() -> list[Job]:
        return [Job(*row) for row in dataset.store.rows(query.where(jobs.c.dataset_id == dataset.id))]

    found = read()
    if gone := {job.id for job in found if job.status in OPEN and not _lives(dataset.store, job)}:
        # Read again, since a job may have ended well just before its process did.
        return [replace(j, status="failed", step=DIED) if j.id in gone and j.status in OPEN else j for j in read()]
    return found


def _settle(store: Store, connection: Connection, *where: ColumnElement[bool]) -> list[Job]:
    """Closes the open jobs whose processes have died, and gives the others."""
    found = [Job(*row) for row in connection.execute(_jobs.where(_open, *where))]
    living = [job for job in found if _lives(store, job)]
    if dead := [job.id for job in found if job not in living]:
        connection.execute(update(jobs).where(jobs.c.id.in_(dead)).values(status="failed", step=DIED))
    return living


def _lives(store: Store, job: Job) -> bool:
    return store.backend.is_present(job.process) if job.process else now() - job.created_at < _TO_START
