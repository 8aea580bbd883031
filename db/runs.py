"""Runs: trained models, their weights and their predictions."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, bindparam, delete, func, insert, select, update

from db.datasets import Dataset, ensure_dataset, ensure_intents, names_in
from db.schema.data import labels, turns
from db.schema.runs import predictions, runs, weights
from db.store import Store
from gisnn.errors import InputError
from gisnn.recipes import RECIPES

Columns = dict[str, NDArray]
"""Columns of `predictions`. In those that name an intent, a value is a place among the run's intents, or -1;
`seen_intent_id` alone holds ids, or 0. NaN is null."""

EVIDENCE = predictions.c.keys()[predictions.c.keys().index("fair_intent_id") :]
"""The columns that an analysis fills. They describe the sample, so a retrained run starts with its forerunner's."""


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


def save_run(
    store: Store,
    dataset_name: str,
    *,
    model: str,
    intents: list[str] | list[int],
    about: dict[str, Any],
    file: bytes,
    scored: Columns,
    label_mark: int,
    turn_mark: int,
    activate: bool,
) -> int:
    """A run appears whole, with its predictions, or not at all. A dataset's first run is always active.

    `intents` are ids, or the names of an imported model's intents, which are added where they are new.
    """
    with store.write() as connection:
        dataset_id = ensure_dataset(connection, dataset_name)
        ids = ensure_intents(connection, dataset_id, [name for name in intents if isinstance(name, str)])
        intent_ids = [ids[intent] if isinstance(intent, str) else intent for intent in intents]
        first = connection.scalar(select(func.count()).where(runs.c.dataset_id == dataset_id)) == 0
        row = {
            "dataset_id": dataset_id,
            "model": model,
            "active": False,
            "intent_ids": intent_ids,
            "about": about,
        }
        adding = insert(runs).values(label_mark=label_mark, turn_mark=turn_mark, **row).returning(runs.c.id)
        run_id: int = connection.execute(adding).scalar_one()
        connection.execute(insert(weights).values(run_id=run_id, file=file))
        _insert_predictions(store, connection, run_id, intent_ids, scored)
        if activate and not first:
            _inherit_evidence(connection, dataset_id, run_id, about)
        if activate or first:
            _activate(connection, dataset_id, run_id)
    return run_id


def add_predictions(dataset: Dataset, run: Run, scored: Columns, turn_mark: int) -> None:
    """For samples that the run had not scored. Those that another process has scored meanwhile are kept."""
    with dataset.store.write() as connection:
        there = select(predictions.c.turn_id).where(predictions.c.run_id == run.id)
        there = there.where(predictions.c.turn_id >= int(scored["turn_id"].min(initial=turn_mark)))
        new = ~np.isin(scored["turn_id"], connection.scalars(there).all())
        unscored = {name: column[new] for name, column in scored.items()}
        _insert_predictions(dataset.store, connection, run.id, run.intent_ids, unscored)
        connection.execute(update(runs).filter_by(id=run.id).values(turn_mark=turn_mark))


def update_predictions(dataset: Dataset, run: Run, scored: Columns, intent_ids: list[int], **about: Any) -> None:
    """Sets these columns for these turns, and adds `about` to what is known of the run."""
    values = _values(scored, intent_ids)
    values["turn"] = values.pop("turn_id")
    change = update(predictions).where(predictions.c.run_id == run.id, predictions.c.turn_id == bindparam("turn"))
    with dataset.store.write() as connection:
        if rows := [dict(zip(values, row, strict=True)) for row in zip(*values.values(), strict=True)]:
            connection.execute(change, rows)
        known = connection.execute(select(runs.c.about).filter_by(id=run.id)).scalar_one()
        connection.execute(update(runs).filter_by(id=run.id).values(about=known | about))


def note(dataset: Dataset, run: Run, **about: Any) -> None:
    """Adds to what is known of the run."""
    update_predictions(dataset, run, {"turn_id": np.zeros(0, np.int64)}, [], **about)


def activate(dataset: Dataset, run_id: int) -> None:
    run = chosen_run(dataset, run_id)
    with dataset.store.write() as connection:
        _activate(connection, dataset.id, run.id)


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
        .where(turns.c.dataset_id + 0 == dataset.id)  # the sum keeps SQLite from scanning the dataset by its index
        .where(turns.c.intent_id.is_distinct_from(predictions.c.seen_intent_id))
    )
    with dataset.store.read() as connection:
        return dict(connection.execute(query).all())


def unscored_after(dataset: Dataset, run: Run) -> int | None:
    """The turn id after which `snapshot` covers every sample that the run has not scored; None if it has all."""
    relabelled = select(labels.c.turn_id).where(labels.c.id > run.label_mark)
    scored = select(predictions.c.turn_id).where(predictions.c.run_id == run.id, predictions.c.turn_id == turns.c.id)
    # A history turn becomes a sample when it is labelled. Ids rise by one through a dialogue.
    promoted = select(func.min(turns.c.id - turns.c.position - 1)).where(
        turns.c.id.in_(relabelled), turns.c.dataset_id + 0 == dataset.id, turns.c.target, ~scored.exists()
    )
    with dataset.store.read() as connection:
        last = connection.scalar(select(func.max(turns.c.id)).where(turns.c.dataset_id == dataset.id)) or 0
        marks = [
            connection.scalar(promoted.where(turns.c.speaker == "user")),
            run.turn_mark if last > run.turn_mark else None,
        ]
    return min((mark for mark in marks if mark is not None), default=None)


def _activate(connection: Connection, dataset_id: int, run_id: int) -> None:
    connection.execute(update(runs).filter_by(dataset_id=dataset_id).values(active=runs.c.id == run_id))


def _inherit_evidence(connection: Connection, dataset_id: int, run_id: int, about: dict[str, Any]) -> None:
    active = connection.execute(select(runs.c.id, runs.c.about).filter_by(dataset_id=dataset_id, active=True)).first()
    if not active or "evidence_from" not in active.about or about.get("imported"):
        return
    old = predictions.alias("old")
    same = (old.c.run_id == active.id) & (old.c.turn_id == predictions.c.turn_id) & old.c.fair_intent_id.is_not(None)
    copying = update(predictions).where(predictions.c.run_id == run_id, same)
    connection.execute(copying.values({name: old.c[name] for name in EVIDENCE}))
    source = {"evidence_from": active.about["evidence_from"]}
    connection.execute(update(runs).filter_by(id=run_id).values(about=about | source))


def _insert_predictions(
    store: Store, connection: Connection, run_id: int, intent_ids: list[int], scored: Columns
) -> None:
    values = _values(scored, intent_ids)
    values["run_id"] = [run_id] * len(scored["turn_id"])
    store.backend.insert_rows(connection, predictions, list(values), zip(*values.values(), strict=True))
    store.backend.survey(connection, predictions)


def _values(scored: Columns, intent_ids: list[int]) -> dict[str, list]:
    ids, values = np.array([*dict.fromkeys(intent_ids), 0]), {}
    for name, column in scored.items():
        if name.endswith("intent_id") and name != "seen_intent_id":
            column = ids[column]
        missing = np.isnan(column) if column.dtype.kind == "f" else column == 0
        values[name] = np.where(missing, np.array(None), column).tolist()
    return values
