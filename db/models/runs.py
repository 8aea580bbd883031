"""Runs: trained models and their weights."""

from dataclasses import dataclass
from datetime import datetime
from itertools import starmap
from typing import Any

from sqlalchemy import Connection, delete, func, select, update

from db.data.datasets import Dataset, names_in
from db.data.intent_uses import withdraw
from db.queries.expressions import unindexed
from db.schema.data import labels, turns
from db.schema.runs import edits, predictions, runs, weights
from db.workspace.store import Store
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
    edit_mark: int = 0  # the dataset's last edit, when the run was read

    @property
    def title(self) -> str:
        return RECIPES[self.model].title

    @property
    def brought_intents(self) -> list[int]:
        """Gives the ids of the intents that came with an imported model. With no record, any may have."""
        return self.about.get("brought_intents", self.intent_ids if self.about.get("imported") else [])

    @property
    def marks(self) -> dict[str, int]:
        """Says how far the data had come when the run was read. Evidence is stored with these."""
        return {"turn_mark": self.turn_mark, "edit_mark": self.edit_mark, "merges": self.merges}

    @property
    def merges(self) -> int:
        """Counts the model's outputs that have been merged into another of them."""
        return len(self.intent_ids) - len(set(self.intent_ids))

    @property
    def merged_since_scoring(self) -> bool:
        """Merged outputs add their probabilities up, so the stored answers may no longer be the model's."""
        return self.about.get("scored_merges", 0) != self.merges

    @property
    def likeness_marks(self) -> dict[str, int]:
        """Gives the marks of the nearest samples, if any were found. Version 0.2.0 kept only the analysis's."""
        return self.about.get("likeness") or self.about.get("analysed") or {}

    def has_marks(self, stored: dict[str, int] | None) -> bool:
        """Says whether the marks that something was stored with are still the run's."""
        return bool(stored) and all((stored or {}).get(name, 0) == mark for name, mark in self.marks.items())


def all_runs(dataset: Dataset) -> list[Run]:
    """The newest first."""
    with dataset.store.read() as connection:
        return runs_in(connection, dataset.id)


def runs_in(connection: Connection, dataset_id: int) -> list[Run]:
    *stored, _edit_mark = Run.__annotations__
    last_edit = select(func.coalesce(func.max(edits.c.id), 0)).filter_by(dataset_id=dataset_id).scalar_subquery()
    query = select(*runs.c[*stored], last_edit).where(runs.c.dataset_id == dataset_id)
    return list(starmap(Run, connection.execute(query.order_by(runs.c.id.desc()))))


def active_run(dataset: Dataset) -> Run | None:
    return next((run for run in all_runs(dataset) if run.active), None)


def chosen_run(dataset: Dataset, run_id: int | None = None) -> Run:
    """That run, or by default the active one."""
    known = all_runs(dataset)
    for run in known:
        if run.id == run_id or (run_id is None and run.active):
            return run
    if not known:
        raise InputError(
            "The dataset {dataset!r} has no model yet. Train one with `gisnn train`.", dataset=dataset.name
        )
    choices = ", ".join(str(run.id) for run in known)
    raise InputError(
        "The dataset {dataset!r} has no run {run_id}. Choose from: {choices}.",
        dataset=dataset.name,
        run_id=run_id,
        choices=choices,
    )


def activate(dataset: Dataset, run_id: int) -> None:
    run = chosen_run(dataset, run_id)
    with dataset.store.write() as connection:
        make_active(connection, dataset.id, run_row(connection, run.id).id)


def delete_run(dataset: Dataset, run_id: int) -> None:
    """The intents that an imported model brought go with it, unless something else has come to use them."""
    run = chosen_run(dataset, run_id)
    with dataset.store.write() as connection:
        if not connection.execute(delete(runs).filter_by(id=run.id, active=False)).rowcount:
            raise InputError("Run {id} is the active one. Make another active before you delete it.", id=run.id)
        withdraw(connection, dataset.id, run.brought_intents)


def model_file(store: Store, run_id: int) -> bytes:
    with store.read() as connection:
        return _found(connection.scalar(select(weights.c.file).filter_by(run_id=run_id)), run_id)


def run_row(connection: Connection, run_id: int) -> Any:
    """Gives the run as it is stored now, which may differ from a `Run` that was read earlier."""
    return _found(connection.execute(select(runs).filter_by(id=run_id)).first(), run_id)


def _found(stored: Any, run_id: int) -> Any:
    if stored is None:
        raise InputError("Run {run_id} has been deleted meanwhile.", run_id=run_id)
    return stored


def run_intents(dataset: Dataset, run: Run) -> list[str]:
    """Today's names for the model's outputs."""
    with dataset.store.read() as connection:
        names = names_in(connection, dataset.id)
        return [names[id] for id in run_row(connection, run.id).intent_ids]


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
