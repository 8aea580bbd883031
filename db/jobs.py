"""The record of background work, through which its process and the pages talk."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import insert, select, update

from db.datasets import Dataset
from db.schema.jobs import jobs

OPEN = ("waiting", "running")


@dataclass(frozen=True)
class Job:
    id: int
    task: str
    options: dict[str, Any]
    status: str
    share: float
    step: str
    process: list[float]
    created_at: datetime


def recent_jobs(dataset: Dataset) -> list[Job]:
    """The newest first."""
    query = select(*[jobs.c[name] for name in Job.__annotations__]).where(jobs.c.dataset_id == dataset.id)
    with dataset.store.read() as connection:
        return [Job(*row) for row in connection.execute(query.order_by(jobs.c.id.desc()).limit(50))]


def add_job(dataset: Dataset, task: str, options: dict[str, Any], process: list[float], *, once: bool) -> int | None:
    """With `once`, gives None instead of adding a twin of a job that is still open."""
    twins = select(jobs.c.options).filter_by(dataset_id=dataset.id, task=task).where(jobs.c.status.in_(OPEN))
    row = {"task": task, "options": options, "status": "waiting", "share": 0, "step": "", "process": process}
    with dataset.store.write() as connection:
        if once and options in connection.scalars(twins).all():
            return None
        return connection.execute(insert(jobs).values(dataset_id=dataset.id, **row).returning(jobs.c.id)).scalar_one()


def update_job(dataset: Dataset, job_id: int, **values: Any) -> bool:
    """False, with nothing changed, if the job has ended."""
    change = update(jobs).filter_by(id=job_id, dataset_id=dataset.id).where(jobs.c.status.in_(OPEN))
    with dataset.store.write() as connection:
        return bool(connection.execute(change.values(values)).rowcount)
