"""Stores runs with their predictions, and finds the samples that a run has yet to score.

Every sample up to a run's `turn_mark` has a prediction. db.queries.freshness states the rule that these functions keep.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import ColumnElement, Connection, Select, bindparam, case, delete, exists, func, insert, select, update

from db.data.datasets import Dataset, ensure_dataset, ensure_intents, intent_ids_in, is_sample
from db.models.runs import Run, make_active, run_row, runs_in
from db.schema.data import turns
from db.schema.runs import edits, failures, predictions, runs, twins, weights
from db.workspace.store import Store

Columns = dict[str, NDArray]
"""Columns of `predictions`. In those that name an intent, a value is a place among the run's intents, or -1;
`seen_intent_id` alone holds ids, or 0. NaN is null."""

ANSWER = ("intent_id", "confidence", "gate", "shift")
CONTEXT = ("fair_intent_id", "alone_intent_id", "gain", "loss")
"""The columns that a run fills by itself outside the training split, until an analysis knows better."""

_INHERITED = predictions.c.keys()[predictions.c.keys().index("before_intent_id") :]
_INHERITED_ABOUT = ("evidence_from", "mapped", "weak_slices", "slices_tested")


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
    edit_mark: int,
    activate: bool,
) -> int:
    """A run appears whole, with its predictions, or not at all. A dataset's first run is always active.

    `intents` are ids, or the names of an imported model's intents, which are added where they are new.
    """
    with store.write() as connection:
        dataset = Dataset(store, ensure_dataset(connection, dataset_name), dataset_name)
        earlier = runs_in(connection, dataset.id)
        own = set(intent_ids_in(connection, dataset.id).values())
        ids = ensure_intents(connection, dataset.id, [name for name in intents if isinstance(name, str)])
        intent_ids = [ids[intent] if isinstance(intent, str) else intent for intent in intents]
        if about.get("imported"):
            own -= {id for run in earlier for id in run.brought_intents}
            merges = len(intent_ids) - len(set(intent_ids))
            about = about | {"brought_intents": sorted(set(intent_ids) - own), "scored_merges": merges}
        row = {"dataset_id": dataset.id, "model": model, "intent_ids": intent_ids, "about": about}
        adding = insert(runs).values(active=False, label_mark=label_mark, turn_mark=0, **row).returning(runs.c.id)
        run_id: int = connection.execute(adding).scalar_one()
        connection.execute(insert(weights).values(run_id=run_id, file=file))
        _add(dataset, connection, run_id, intent_ids, scored, edit_mark)
        active = next((run for run in earlier if run.active), None)
        if activate and active and "evidence_from" in active.about and not about.get("imported"):
            _inherit_evidence(connection, active, run_id)
        if activate or not earlier:
            make_active(connection, dataset.id, run_id)
    return run_id


def add_predictions(dataset: Dataset, run: Run, scored: Columns, edit_mark: int, *, whole: bool = False) -> None:
    """Stores the answers that the run lacks. A scoring of the `whole` dataset replaces those that it has, too.

    If the run's outputs were merged during the scoring, nothing is stored.
    """
    ids = scored["turn_id"]
    there = select(predictions.c.turn_id).filter_by(run_id=run.id)
    there = there.where(predictions.c.turn_id.between(int(ids.min(initial=2**31 - 1)), int(ids.max(initial=0))))
    with dataset.store.write() as connection:
        if run_row(connection, run.id).intent_ids != run.intent_ids:
            return
        known = np.isin(ids, connection.scalars(there).all())
        if whole:
            again = _only(scored, known & unchanged(connection, dataset.id, ids, edit_mark))
            unanalysed = predictions.c.suggested_intent_id.is_(None)
            _update(connection, run.id, {name: again[name] for name in ("turn_id", *ANSWER)}, run.intent_ids)
            _update(connection, run.id, {one: again[one] for one in ("turn_id", *CONTEXT)}, run.intent_ids, unanalysed)
            _note(connection, run.id, {"scored_merges": run.merges})
        _add(dataset, connection, run.id, run.intent_ids, _only(scored, ~known), edit_mark)


def update_predictions(dataset: Dataset, run: Run, scored: Columns, intent_ids: list[int], **about: Any) -> None:
    """Sets these columns for these turns, and adds `about` to what is known of the run.

    Dialogues that have been edited since `run` was read are left out, so read it before their texts.
    """
    with dataset.store.write() as connection:
        kept = unchanged(connection, dataset.id, scored["turn_id"], run.edit_mark)
        _update(connection, run.id, _only(scored, kept), intent_ids)
        _note(connection, run.id, about)


def note(dataset: Dataset, run: Run, **about: Any) -> None:
    """Adds to what is known of the run."""
    with dataset.store.write() as connection:
        _note(connection, run.id, about)


def unscored_after(dataset: Dataset, run: Run) -> int | None:
    """The turn id after which lie all samples that the run has not scored; None if there are none."""
    last = select(func.max(turns.c.id)).where(turns.c.dataset_id == dataset.id).scalar_subquery()
    with dataset.store.read() as connection:
        return connection.scalar(select(runs.c.turn_mark).where(runs.c.id == run.id, runs.c.turn_mark < last))


def unscored(dataset_id: int, run_id: int, after: int) -> ColumnElement[bool]:
    """True of each sample, after that turn id, that has no prediction."""
    scored = exists().where(predictions.c.run_id == run_id, predictions.c.turn_id == turns.c.id)
    return (turns.c.dataset_id == dataset_id) & (turns.c.id > after) & is_sample & ~scored


def unscored_dialogues(dataset: Dataset, run: Run, after: int) -> ColumnElement[bool]:
    """True of the turns of each dialogue, after that turn id, that has a sample without a prediction."""
    lacking = select(turns.c.dialogue_id).where(unscored(dataset.id, run.id, after))
    return turns.c.dialogue_id.in_(lacking.correlate(None))


def forget(connection: Connection, dataset_id: int, turn: Any) -> None:
    """Drops what the runs made of a turn that has changed, and of those after it, to be scored again."""
    stale = select(turns.c.id).where(turns.c.dialogue_id == turn.dialogue_id, turns.c.position >= turn.position)
    _drop(connection, dataset_id, turn.id, stale)


def make_sample(connection: Connection, dataset_id: int, turn: Any) -> None:
    """Makes a sample of a turn that was history only. Any answer from an earlier time as a sample is dropped."""
    connection.execute(update(turns).filter_by(id=turn.id).values(target=True))
    _drop(connection, dataset_id, turn.id, [turn.id])


def note_removal(connection: Connection, dataset_id: int) -> None:
    """Records that turns have been deleted, which puts every analysis of the dataset out of date."""
    connection.execute(insert(edits).values(dataset_id=dataset_id))


def edited_since(dataset_id: int, mark: int) -> Select:
    """Selects the ids of all the turns of each dialogue that has been edited since that mark."""
    edited, beside = turns.alias("edited"), turns.alias("beside")
    dialogue_ids = select(edited.c.dialogue_id).join_from(edits, edited, edits.c.turn_id == edited.c.id)
    dialogue_ids = dialogue_ids.where(edits.c.dataset_id == dataset_id, edits.c.id > mark)
    return select(beside.c.id).where(beside.c.dialogue_id.in_(dialogue_ids))


def unchanged(connection: Connection, dataset_id: int, turn_ids: Any, mark: int) -> NDArray[np.bool_]:
    """Says of each turn whether it is still there, with its dialogue as it was at that mark."""
    kept = ~np.isin(turn_ids, connection.scalars(edited_since(dataset_id, mark)).all())
    removal = exists().where(edits.c.dataset_id == dataset_id, edits.c.id > mark, edits.c.turn_id.is_(None))
    if connection.scalar(select(removal)):
        kept &= np.isin(turn_ids, connection.scalars(select(turns.c.id).filter_by(dataset_id=dataset_id)).all())
    return kept


def _drop(connection: Connection, dataset_id: int, turn_id: int, stale: Select | list[int]) -> None:
    """Records an edit of the turn, deletes what was derived for the `stale` ones, and has every run look again."""
    connection.execute(insert(edits).values(dataset_id=dataset_id, turn_id=turn_id))
    own = select(runs.c.id).filter_by(dataset_id=dataset_id)
    for table in (predictions, failures):
        connection.execute(delete(table).where(table.c.run_id.in_(own), table.c.turn_id.in_(stale)))
    connection.execute(delete(twins).where(twins.c.turn_id.in_(stale)))
    ahead = update(runs).filter_by(dataset_id=dataset_id).where(runs.c.turn_mark >= turn_id)
    connection.execute(ahead.values(turn_mark=turn_id - 1))


def _add(
    dataset: Dataset, connection: Connection, run_id: int, intent_ids: list[int], scored: Columns, mark: int
) -> None:
    """Leaves out the dialogues that have been edited since their texts were read, at `mark`."""
    values = _values(_only(scored, unchanged(connection, dataset.id, scored["turn_id"], mark)), intent_ids)
    values["run_id"] = [run_id] * len(values["turn_id"])
    dataset.store.backend.insert_rows(connection, predictions, list(values), zip(*values.values(), strict=True))
    dataset.store.backend.survey(connection, predictions)
    lacking = select(turns.c.id - 1).where(unscored(dataset.id, run_id, run_row(connection, run_id).turn_mark))
    last = select(func.max(turns.c.id)).filter_by(dataset_id=dataset.id)
    reached = func.coalesce(lacking.order_by(turns.c.id).limit(1).scalar_subquery(), last.scalar_subquery(), 0)
    connection.execute(update(runs).filter_by(id=run_id).values(turn_mark=reached))


def _update(
    connection: Connection, run_id: int, scored: Columns, intent_ids: list[int], *where: ColumnElement[bool]
) -> None:
    values = _values(scored, intent_ids)
    values["turn"] = values.pop("turn_id")
    change = update(predictions).where(predictions.c.run_id == run_id, predictions.c.turn_id == bindparam("turn"))
    if rows := [dict(zip(values, row, strict=True)) for row in zip(*values.values(), strict=True)]:
        connection.execute(change.where(*where), rows)


def _note(connection: Connection, run_id: int, about: dict[str, Any]) -> None:
    connection.execute(update(runs).filter_by(id=run_id).values(about=run_row(connection, run_id).about | about))


def _only(scored: Columns, kept: NDArray) -> Columns:
    return {name: column[kept] for name, column in scored.items()}


def _inherit_evidence(connection: Connection, earlier: Run, run_id: int) -> None:
    """Gives a retrained run what the last analysis found about the samples, and nothing that was about that run."""
    old = predictions.alias("old")
    analysed = old.c.suggested_intent_id.is_not(None)
    values: dict[str, Any] = {name: old.c[name] for name in _INHERITED}
    values |= {name: case((analysed, old.c[name]), else_=predictions.c[name]) for name in CONTEXT}
    same = (old.c.run_id == earlier.id) & (old.c.turn_id == predictions.c.turn_id)
    copying = update(predictions).where(predictions.c.run_id == run_id, same, analysed | old.c.familiarity.is_not(None))
    connection.execute(copying.values(values))
    about = {name: earlier.about[name] for name in _INHERITED_ABOUT if name in earlier.about}
    _note(connection, run_id, about | {"likeness": earlier.likeness_marks})


def _values(scored: Columns, intent_ids: list[int]) -> dict[str, list]:
    ids, values = np.array([*dict.fromkeys(intent_ids), 0]), {}
    for name, column in scored.items():
        if name.endswith("intent_id") and name != "seen_intent_id":
            column = ids[column]
        missing = np.isnan(column) if column.dtype.kind == "f" else column == 0
        values[name] = np.where(missing, np.array(None), column).tolist()
    return values
