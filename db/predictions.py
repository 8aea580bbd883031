"""Stores runs with their predictions, and finds the samples that a run has yet to score.

Every sample up to a run's `turn_mark` has a prediction.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import ColumnElement, Connection, bindparam, delete, exists, func, insert, select, update

from db.datasets import Dataset, ensure_dataset, ensure_intents, is_sample
from db.runs import Run, make_active
from db.schema.data import turns
from db.schema.labelling import actions
from db.schema.runs import failures, predictions, runs, twins, weights
from db.store import Store

Columns = dict[str, NDArray]
"""Columns of `predictions`. In those that name an intent, a value is a place among the run's intents, or -1;
`seen_intent_id` alone holds ids, or 0. NaN is null."""

EVIDENCE = predictions.c.keys()[predictions.c.keys().index("fair_intent_id") :]
"""The columns that an analysis fills. They describe the sample, so a retrained run starts with its forerunner's."""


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
    action_mark: int,
    activate: bool,
) -> int:
    """A run appears whole, with its predictions, or not at all. A dataset's first run is always active.

    `intents` are ids, or the names of an imported model's intents, which are added where they are new.
    """
    with store.write() as connection:
        dataset = Dataset(store, ensure_dataset(connection, dataset_name), dataset_name)
        ids = ensure_intents(connection, dataset.id, [name for name in intents if isinstance(name, str)])
        intent_ids = [ids[intent] if isinstance(intent, str) else intent for intent in intents]
        first = not connection.scalar(select(exists().where(runs.c.dataset_id == dataset.id)))
        row = {"dataset_id": dataset.id, "model": model, "intent_ids": intent_ids, "about": about}
        adding = insert(runs).values(active=False, label_mark=label_mark, turn_mark=0, **row).returning(runs.c.id)
        run_id: int = connection.execute(adding).scalar_one()
        connection.execute(insert(weights).values(run_id=run_id, file=file))
        _add(dataset, connection, run_id, intent_ids, scored, action_mark)
        if activate and not first:
            _inherit_evidence(connection, dataset.id, run_id, about)
        if activate or first:
            make_active(connection, dataset.id, run_id)
    return run_id


def add_predictions(dataset: Dataset, run: Run, scored: Columns, action_mark: int) -> None:
    """For samples that the run had not scored. Those that another process has scored meanwhile are kept."""
    ids = scored["turn_id"]
    there = select(predictions.c.turn_id).filter_by(run_id=run.id)
    there = there.where(predictions.c.turn_id.between(int(ids.min(initial=2**31 - 1)), int(ids.max(initial=0))))
    with dataset.store.write() as connection:
        new = ~np.isin(ids, connection.scalars(there).all())
        _add(dataset, connection, run.id, run.intent_ids, _only(scored, new), action_mark)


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


def unscored_after(dataset: Dataset, run: Run) -> int | None:
    """The turn id after which lie all samples that the run has not scored; None if there are none."""
    last = select(func.max(turns.c.id)).where(turns.c.dataset_id == dataset.id).scalar_subquery()
    with dataset.store.read() as connection:
        return connection.scalar(select(runs.c.turn_mark).where(runs.c.id == run.id, runs.c.turn_mark < last))


def unscored_dialogues(dataset: Dataset, run: Run, after: int) -> ColumnElement[bool]:
    """True of the turns of each dialogue, after that turn id, that has a sample without a prediction."""
    lacking = select(turns.c.dialogue_id).where(_lacking(dataset.id, run.id, after))
    return turns.c.dialogue_id.in_(lacking.correlate(None))


def forget(connection: Connection, dataset_id: int, turn: Any) -> None:
    """Drops what the runs made of a turn that has changed, and of those after it, to be scored again."""
    stale = select(turns.c.id).where(turns.c.dialogue_id == turn.dialogue_id, turns.c.position >= turn.position)
    own = select(runs.c.id).filter_by(dataset_id=dataset_id)
    for table in (predictions, failures):
        connection.execute(delete(table).where(table.c.run_id.in_(own), table.c.turn_id.in_(stale)))
    connection.execute(delete(twins).where(twins.c.turn_id.in_(stale)))
    _rewind(connection, dataset_id, turn)


def make_sample(connection: Connection, dataset_id: int, turn: Any) -> None:
    """Of a turn that was history only."""
    connection.execute(update(turns).filter_by(id=turn.id).values(target=True))
    _rewind(connection, dataset_id, turn)


def _rewind(connection: Connection, dataset_id: int, turn: Any) -> None:
    """Has every run look again for samples to score, from that turn on."""
    before = turn.id - 1
    connection.execute(
        update(runs).filter_by(dataset_id=dataset_id).where(runs.c.turn_mark > before).values(turn_mark=before)
    )


def _add(
    dataset: Dataset, connection: Connection, run_id: int, intent_ids: list[int], scored: Columns, action_mark: int
) -> None:
    """Leaves out the dialogues that may have been mended since the text was read, at `action_mark`."""
    mends, touched = actions.alias("mends"), turns.alias("touched")
    mended = select(touched.c.dialogue_id).join(actions, actions.c.turn_id == touched.c.id)
    mended = mended.where(
        actions.c.id > action_mark, exists().where(mends.c.turn_id == touched.c.id, mends.c.kind == "mend")
    )
    stale = connection.scalars(select(turns.c.id).where(turns.c.dialogue_id.in_(mended))).all()
    values = _values(_only(scored, ~np.isin(scored["turn_id"], stale)), intent_ids)
    values["run_id"] = [run_id] * len(values["turn_id"])
    dataset.store.backend.insert_rows(connection, predictions, list(values), zip(*values.values(), strict=True))
    dataset.store.backend.survey(connection, predictions)
    mark = connection.execute(select(runs.c.turn_mark).filter_by(id=run_id)).scalar_one()
    lacking = select(turns.c.id - 1).where(_lacking(dataset.id, run_id, mark))
    last = select(func.max(turns.c.id)).filter_by(dataset_id=dataset.id)
    reached = func.coalesce(lacking.order_by(turns.c.id).limit(1).scalar_subquery(), last.scalar_subquery(), 0)
    connection.execute(update(runs).filter_by(id=run_id).values(turn_mark=reached))


def _lacking(dataset_id: int, run_id: int, after: int) -> ColumnElement[bool]:
    scored = exists().where(predictions.c.run_id == run_id, predictions.c.turn_id == turns.c.id)
    return (turns.c.dataset_id == dataset_id) & (turns.c.id > after) & is_sample & ~scored


def _only(scored: Columns, kept: NDArray) -> Columns:
    return {name: column[kept] for name, column in scored.items()}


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


def _values(scored: Columns, intent_ids: list[int]) -> dict[str, list]:
    ids, values = np.array([*dict.fromkeys(intent_ids), 0]), {}
    for name, column in scored.items():
        if name.endswith("intent_id") and name != "seen_intent_id":
            column = ids[column]
        missing = np.isnan(column) if column.dtype.kind == "f" else column == 0
        values[name] = np.where(missing, np.array(None), column).tolist()
    return values
