"""Runs: trained models and their weights."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, delete, select, update

from db.datasets import Dataset, names_in
from db.expressions import unindexed
from db.schema.data import labels, turns
from db.schema.runs import predictions, runs, weights
from db.store import Store
from gisnn.errors import InputError
from gisnn.recipes import RECIPES


@dataclass(frozen=True)
class Run:
    id: int
    model: str
    active: bool
    intent_ids: list[int]
    about: dict[str, Any]
    label_mark: int
    turn_mark: int
    created_at: datetime

    @property
    def title(self) -> str:
        return RECIPES[self.model].title


def all_runs(dataset: Dataset) -> list[Run]:
    """The newest first."""
    query = select(*[runs.c[name] for name in Run.__annotations__]).where(runs.c.dataset_id == dataset.id)
    with dataset.store.read() as connection:
        return [Run(*row) for row in connection.execute(query.order_by(runs.c.id.desc()))]


def active_run(dataset: Dataset) -> Run | None:
    return next((run for run in all_runs(dataset) if run.active), None)


def chosen_run(dataset: Dataset, run_id: int | None = None) -> Run:
    """That run, or by default the active one."""
    known = all_runs(dataset)
    for run in known:
        if run.id == run_id or (run_id is None and run.active):
            return run
    if not known:
        raise InputError(f"The dataset {dataset.name!r} has no model yet. Train one with `gisnn train`.")
    choices = ", ".join(str(run.id) for run in known)
    raise InputError(f"The dataset {dataset.name!r} has no run {run_id}. Choose from: {choices}.")


def activate(dataset: Dataset, run_id: int) -> None:
    run = chosen_run(dataset, run_id)
    with dataset.store.write() as connection:
        make_active(connection, dataset.id, run.id)


def delete_run(dataset: Dataset, run_id: int) -> None:
    run = chosen_run(dataset, run_id)
    with dataset.store.write() as connection:
        if not connection.execute(delete(runs).filter_by(id=run.id, active=False)).rowcount:
            raise InputError(f"Run {run.id} is the active one. Make another active before you delete it.")


def model_file(store: Store, run_id: int) -> bytes:
    with store.read() as connection:
        return connection.execute(select(weights.c.file).filter_by(run_id=run_id)).scalar_one()


def run_intents(dataset: Dataset, run: Run) -> list[str]:
    """Today's names for the model's outputs."""
    with dataset.store.read() as connection:
        names = names_in(connection, dataset.id)
    return [names[id] for id in run.intent_ids]


def changed_since(dataset: Dataset, run: Run) -> dict[int, str]:
    """The turns whose label is not the one that the run saw, each with its split."""
    own = (predictions.c.run_id == run.id) & (predictions.c.turn_id == turns.c.id)
    query = (
        select(turns.c.id, turns.c.split)
        .outerjoin(predictions, own)
        .where(turns.c.id.in_(select(labels.c.turn_id).where(labels.c.id > run.label_mark)))
        .where(unindexed(turns.c.dataset_id) == dataset.id)
        .where(turns.c.intent_id.is_distinct_from(predictions.c.seen_intent_id))
    )
    with dataset.store.read() as connection:
        return dict(connection.execute(query).all())


def make_active(connection: Connection, dataset_id: int, run_id: int) -> None:
    connection.execute(update(runs).filter_by(dataset_id=dataset_id).values(active=runs.c.id == run_id))
