"""Removes the older runs of automatic retraining, which would otherwise pile up while people label."""

from collections.abc import Iterator
from dataclasses import replace

from sqlalchemy import Connection, delete, select

from db.data.datasets import Dataset
from db.models.predictions import note
from db.models.runs import Run, needed_for_serving, previous_run, runs_in
from db.schema.fixes import plans
from db.schema.runs import runs, slices
from db.workspace.jobs import open_jobs

NEWEST_KEPT = 5
"""This many of the latest automatic runs stay, whether or not anything refers to them."""


def keep(dataset: Dataset, run: Run) -> None:
    """Spares for good a run that something has been exported from, whoever exported it."""
    if run.about.automatic and not run.about.kept:
        note(replace(dataset, store=dataset.store.unvisited()), run, kept=True)


def prune(dataset: Dataset) -> list[int]:
    """Deletes the automatic runs that nothing needs, and gives their ids.

    A run that stays for a reason of its own also keeps the run that it is compared with.
    """
    with dataset.store.write() as connection:
        known = runs_in(connection, dataset.id)
        if not (older := [run.id for run in known if run.about.automatic][NEWEST_KEPT:]):
            return []
        referred = set(_referred_to(dataset, connection))
        needed = [run for run in known if run.id >= min(older) and (run.id in referred or _is_wanted(run))]
        spared = [*needed, *(previous_run(dataset, run) for run in needed)]
        gone = sorted(set(older) - {run.id for run in spared if run})
        connection.execute(delete(runs).where(runs.c.id.in_(gone)))
    return gone


def _is_wanted(run: Run) -> bool:
    """Says whether a person trained, chose, served or exported the run, or the pages show it or its analysis."""
    about = run.about
    return not about.automatic or about.kept or run.active or run.evidence.run == run.id


def _referred_to(dataset: Dataset, connection: Connection) -> Iterator[int | None]:
    yield from needed_for_serving(connection, dataset.id)
    yield from connection.scalars(select(plans.c.run_id).filter_by(dataset_id=dataset.id)).all()
    for fields in connection.scalars(select(slices.c.filter).filter_by(dataset_id=dataset.id)):
        yield from (fields.get("fixed_since"), fields.get("broken_since"))
    own = select(runs.c.id).filter_by(dataset_id=dataset.id).order_by(runs.c.id.desc())
    for job in open_jobs(dataset):
        yield from (job.options.get("run"), *job.options.get("runs", ()))
        # A job that names no run may be working with any that has been active since it was asked for.
        yield connection.scalar(own.where(runs.c.created_at <= job.created_at).limit(1))
        yield from connection.scalars(own.where(runs.c.created_at > job.created_at)).all()
