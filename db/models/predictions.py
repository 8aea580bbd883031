"""Adds, activates and deletes runs, and stores their predictions.

Every sample up to a run's `turn_mark` has a prediction. `db.queries.freshness` states the rule that is kept here.
"""

from collections.abc import Sequence
from dataclasses import asdict, replace
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, Table, Update, bindparam, delete, func, insert, select, update

from db.data.datasets import Dataset, ensure_dataset, ensure_intents, intent_ids_in
from db.data.intent_uses import withdraw
from db.encoders.files import drop_unused
from db.models.about import About
from db.models.allowances import disallow
from db.models.edits import unchanged
from db.models.runs import Run, chosen_run, require_unserved, run_row, runs_in
from db.models.weights import add_file
from db.queries.scans import unscored
from db.schema.data import turns
from db.schema.runs import failures, history_answers, predictions, runs
from db.schema.spans import predicted_spans
from db.workspace.store import Store
from gisnn.errors import InputError
from gisnn.predictor import Capabilities

Columns = dict[str, NDArray]
"""These are columns of `predictions` or `evidence`, in which NaN is null.

In one that names an intent, a value is a place in a list of intents, or -1. `seen_intent_id` alone holds ids, or 0.
A run with slots also gives `spans`, which has the predicted spans of each turn.
"""
_ANSWER = ("turn_id", "intent_id", "confidence", "gate", "shift")
_CONTEXT = ("turn_id", "fair_intent_id", "alone_intent_id", "gain", "loss")


def save_run(
    store: Store,
    dataset_name: str,
    *,
    model: str,
    intents: list[str] | list[int],
    capabilities: Capabilities,
    about: About,
    file: bytes | None,
    scored: Columns,
    history: Columns | None = None,
    label_mark: int,
    edit_mark: int,
    activate: bool,
) -> int:
    """Adds a run whole, with its predictions, or not at all. A dataset's first run is always active.

    `intents` are ids, or the names of an imported model's intents, which are added where they are new. `history` has
    the columns of `history_answers`.
    """
    with store.write() as connection:
        dataset = Dataset(store, ensure_dataset(connection, dataset_name), dataset_name)
        earlier = runs_in(connection, dataset.id)
        own = set(intent_ids_in(connection, dataset.id).values())
        ids = ensure_intents(connection, dataset.id, [name for name in intents if isinstance(name, str)])
        intent_ids = [ids[intent] if isinstance(intent, str) else intent for intent in intents]
        if about.imported:
            own -= {id for run in earlier for id in run.brought_intents}
            merges = len(intent_ids) - len(set(intent_ids))
            about = replace(about, brought_intents=sorted(set(intent_ids) - own), scored_merges=merges)
        row = {"model": model, "intent_ids": intent_ids, "about": asdict(about), "capabilities": asdict(capabilities)}
        adding = insert(runs).values(dataset_id=dataset.id, active=False, label_mark=label_mark, turn_mark=0, **row)
        run_id: int = connection.execute(adding.returning(runs.c.id)).scalar_one()
        if file:
            add_file(connection, run_id, file)
        add_rows(dataset, connection, run_id, intent_ids, scored, edit_mark)
        if history:
            _add_history(dataset, connection, run_id, intent_ids, history, edit_mark)
        if activate or not earlier:
            make_active(connection, dataset.id, run_id)
    return run_id


def activate(dataset: Dataset, run_id: int) -> None:
    run = chosen_run(dataset, run_id)
    with dataset.store.write() as connection:
        make_active(connection, dataset.id, run_row(connection, run.id).id)
        set_about(connection, run.id, kept=True)


def delete_run(dataset: Dataset, run_id: int) -> None:
    """Deletes a run. The intents that an imported model brought go with it, unless something else now uses them."""
    run = chosen_run(dataset, run_id)
    with dataset.store.write() as connection:
        require_unserved(connection, dataset.id, run.id)
        if not connection.execute(delete(runs).filter_by(id=run.id, active=False)).rowcount:
            raise InputError("Run {run} is the active one. Make another active before you delete it.", run=run.id)
        withdraw(connection, dataset.id, run.brought_intents)
        if run.about.outside:
            disallow(connection, run.about.outside)
        drop_unused(connection)


def add_predictions(
    dataset: Dataset, run: Run, scored: Columns, edit_mark: int, *, history: Columns | None = None, whole: bool = False
) -> None:
    """Stores the answers that the run lacks. A scoring of the `whole` dataset replaces those that it has, too.

    If the run's outputs were merged during the scoring, nothing is stored.
    """
    ids = scored["turn_id"]
    with dataset.store.write() as connection:
        if run_row(connection, run.id).intent_ids != run.intent_ids:
            return
        known = _answered(connection, predictions, run.id, ids)
        if whole:
            again = only(scored, known & unchanged(connection, dataset.id, ids, edit_mark))
            held_out = only(again, ~np.isnan(again["gain"]))  # the others keep their out-of-fold answers
            for names, part in ((_ANSWER, again), (_CONTEXT, held_out)):
                update_rows(connection, _of_run(run), {name: part[name] for name in names}, run.intent_ids)
            set_about(connection, run.id, scored_merges=run.merges)
            connection.execute(delete(history_answers).filter_by(run_id=run.id))
        add_rows(dataset, connection, run.id, run.intent_ids, only(scored, ~known), edit_mark)
        if history:
            _add_history(dataset, connection, run.id, run.intent_ids, history, edit_mark)


def update_predictions(dataset: Dataset, run: Run, scored: Columns, intent_ids: list[int], **about: Any) -> None:
    """Sets these columns for these turns, and these fields of the run's `About`.

    Dialogues that have been edited since `run` was read are left out, so read it before their texts.
    """
    with dataset.store.write() as connection:
        kept = unchanged(connection, dataset.id, scored["turn_id"], run.edit_mark)
        update_rows(connection, _of_run(run), only(scored, kept), intent_ids)
        set_about(connection, run.id, **about)


def save_failures(dataset: Dataset, run: Run, rows: Sequence[tuple[str, int, str, int]]) -> None:
    """Replaces the run's failures with rows of (test, turn id, changed text, id of the intent then predicted)."""
    with dataset.store.write() as connection:
        connection.execute(delete(failures).filter_by(run_id=run.id))
        kept = compress(rows, unchanged(connection, dataset.id, [row[1] for row in rows], run.edit_mark))
        dataset.store.backend.insert_rows(connection, failures, failures.c.keys(), [(run.id, *row) for row in kept])


def note(dataset: Dataset, run: Run, **about: Any) -> None:
    """Sets these fields of the run's `About`."""
    with dataset.store.write() as connection:
        set_about(connection, run.id, **about)


def update_rows(connection: Connection, change: Update, columns: Columns, intent_ids: list[int]) -> None:
    """Runs an update once for each turn in `columns`."""
    values = stored_values(columns, intent_ids)
    values["turn"] = values.pop("turn_id")
    if rows := [dict(zip(values, row, strict=True)) for row in zip(*values.values(), strict=True)]:
        connection.execute(change.where(change.table.c.turn_id == bindparam("turn")), rows)


def only(columns: Columns, kept: NDArray) -> Columns:
    return {name: column[kept] for name, column in columns.items()}


def _of_run(run: Run) -> Update:
    return update(predictions).filter_by(run_id=run.id)


def make_active(connection: Connection, dataset_id: int, run_id: int) -> None:
    connection.execute(update(runs).filter_by(dataset_id=dataset_id).values(active=runs.c.id == run_id))


def add_rows(dataset: Dataset, connection: Connection, run_id: int, ids: list[int], scored: Columns, mark: int) -> None:
    """Inserts predictions, except for the dialogues that have been edited since their texts were read, at `mark`."""
    scored = only(scored, unchanged(connection, dataset.id, scored["turn_id"], mark))
    if (found := scored.pop("spans", None)) is not None:
        pairs = zip(scored["turn_id"].tolist(), found, strict=True)
        rows = [(run_id, id, one.start, one.end, one.label, one.value) for id, own in pairs for one in own]
        dataset.store.backend.insert_rows(connection, predicted_spans, predicted_spans.c.keys(), rows)
    _insert(dataset, connection, predictions, run_id, stored_values(scored, ids))
    lacking = select(turns.c.id - 1).where(unscored(dataset.id, run_id, run_row(connection, run_id).turn_mark))
    last = select(func.max(turns.c.id)).filter_by(dataset_id=dataset.id)
    reached = func.coalesce(lacking.order_by(turns.c.id).limit(1).scalar_subquery(), last.scalar_subquery(), 0)
    connection.execute(update(runs).filter_by(id=run_id).values(turn_mark=reached))


def _add_history(
    dataset: Dataset, connection: Connection, run_id: int, ids: list[int], found: Columns, mark: int
) -> None:
    new = ~_answered(connection, history_answers, run_id, found["turn_id"])
    found = only(found, new & unchanged(connection, dataset.id, found["turn_id"], mark))
    _insert(dataset, connection, history_answers, run_id, stored_values(found, ids))


def _answered(connection: Connection, table: Table, run_id: int, turn_ids: NDArray) -> NDArray[np.bool_]:
    """Says of each turn whether the run has a row for it in that table."""
    within = table.c.turn_id.between(int(turn_ids.min(initial=2**31 - 1)), int(turn_ids.max(initial=0)))
    return np.isin(turn_ids, connection.scalars(select(table.c.turn_id).filter_by(run_id=run_id).where(within)).all())


def _insert(dataset: Dataset, connection: Connection, table: Table, run_id: int, values: dict[str, list]) -> None:
    values["run_id"] = [run_id] * len(values["turn_id"])
    dataset.store.backend.insert_rows(connection, table, list(values), zip(*values.values(), strict=True))
    dataset.store.backend.survey(connection, table)


def set_about(connection: Connection, run_id: int, **about: Any) -> None:
    changes = {name: value for name, value in asdict(About(**about)).items() if name in about}
    connection.execute(update(runs).filter_by(id=run_id).values(about=run_row(connection, run_id).about | changes))


def stored_values(columns: Columns, intent_ids: list[int]) -> dict[str, list]:
    """Gives the columns as the database takes them, with intents' ids and nulls."""
    ids, values = np.array([*dict.fromkeys(intent_ids), 0]), {}
    for name, column in columns.items():
        if name.endswith("intent_id") and name != "seen_intent_id":
            column = ids[column]
        missing = np.isnan(column) if column.dtype.kind == "f" else column == 0
        values[name] = np.where(missing, np.array(None), column).tolist()
    return values
