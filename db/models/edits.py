"""Records each change to what a model reads, and drops what was derived from the old text.

`db.queries.freshness` states the rule that these functions keep.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, Select, delete, exists, insert, select, update

from db.schema.data import turns
from db.schema.encoders import vectors
from db.schema.evidence import evidence, twins
from db.schema.runs import edits, failures, history_answers, predictions, runs
from db.schema.spans import predicted_spans


def forget(connection: Connection, dataset_id: int, turn: Any) -> None:
    """Drops what was derived from a turn that has changed, and from those after it, to be scored again."""
    stale = select(turns.c.id).where(turns.c.dialogue_id == turn.dialogue_id, turns.c.position >= turn.position)
    _drop(connection, dataset_id, turn.id, stale)
    connection.execute(delete(vectors).filter_by(turn_id=turn.id))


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
    stored = connection.execute(select(runs.c.id, runs.c.capabilities).filter_by(dataset_id=dataset_id))
    own = [id for id, can in stored if (can or {}).get("callable", True)]  # a file's answers cannot be made again
    for table in (predictions, history_answers, predicted_spans, failures):
        connection.execute(delete(table).where(table.c.run_id.in_(own), table.c.turn_id.in_(stale)))
    for table in (evidence, twins):
        connection.execute(delete(table).where(table.c.turn_id.in_(stale)))
    ahead = update(runs).filter_by(dataset_id=dataset_id).where(runs.c.turn_mark >= turn_id)
    connection.execute(ahead.values(turn_mark=turn_id - 1))
