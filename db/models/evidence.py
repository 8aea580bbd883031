"""Stores the evidence about a dataset's samples. It belongs to no run, so every run shows the same."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import numpy as safetensors
from sqlalchemy import Connection, delete, insert, select, update

from db.data.datasets import Dataset
from db.models.edits import unchanged
from db.models.predictions import Columns, only, stored_values, update_rows
from db.queries.freshness import evidence_state
from db.schema.data import turns
from db.schema.evidence import analyses, analysis_arrays, evidence, twins


def save_evidence(dataset: Dataset, columns: Columns, intent_ids: list[int], since: int, /, **state: Any) -> None:
    """Sets these columns for these turns, and these fields of the `EvidenceState`.

    Dialogues that have been edited since the edit mark `since`, at which they were read, are left out.
    """
    with dataset.store.write() as connection:
        columns = only(columns, unchanged(connection, dataset.id, columns["turn_id"], since))
        stored = connection.scalars(select(evidence.c.turn_id).join(turns).filter_by(dataset_id=dataset.id)).all()
        there = np.isin(columns["turn_id"], stored)
        new = stored_values(only(columns, ~there), intent_ids)
        dataset.store.backend.insert_rows(connection, evidence, list(new), zip(*new.values(), strict=True))
        update_rows(connection, update(evidence), only(columns, there), intent_ids)
        dataset.store.backend.survey(connection, evidence)
        _note(connection, dataset.id, state)


def note_evidence(dataset: Dataset, **state: Any) -> None:
    """Sets these fields of the dataset's `EvidenceState`."""
    with dataset.store.write() as connection:
        _note(connection, dataset.id, state)


def save_twins(dataset: Dataset, rows: Sequence[Sequence[int]], since: int) -> None:
    """Replaces the dataset's twins with rows of (turn id, id of the first of its twins), read at that edit mark."""
    with dataset.store.write() as connection:
        own = select(turns.c.id).where(turns.c.dataset_id == dataset.id)
        connection.execute(delete(twins).where(twins.c.turn_id.in_(own)))
        kept = compress(rows, unchanged(connection, dataset.id, [row[0] for row in rows], since))
        dataset.store.backend.insert_rows(connection, twins, twins.c.keys(), kept)


def save_arrays(dataset: Dataset, part: str, arrays: dict[str, NDArray]) -> None:
    """Replaces one part of what the dataset's analysis keeps for the next one."""
    content = safetensors.save({name: np.ascontiguousarray(array) for name, array in arrays.items()})
    with dataset.store.write(revises=False) as connection:
        connection.execute(delete(analysis_arrays).filter_by(dataset_id=dataset.id, part=part))
        connection.execute(insert(analysis_arrays).values(dataset_id=dataset.id, part=part, content=content))


def kept_arrays(dataset: Dataset, part: str) -> dict[str, NDArray]:
    """Gives what `save_arrays` last stored as that part, or nothing."""
    content = dataset.store.scalar(select(analysis_arrays.c.content).filter_by(dataset_id=dataset.id, part=part))
    return safetensors.load(bytes(content)) if content else {}


def still_as_read(dataset: Dataset, turn_ids: NDArray, edit_mark: int) -> NDArray[np.bool_]:
    """Says of each turn whether it is still there, with its dialogue as it was at that mark."""
    with dataset.store.read() as connection:
        return unchanged(connection, dataset.id, turn_ids, edit_mark)


def _note(connection: Connection, dataset_id: int, changes: dict[str, Any]) -> None:
    state = asdict(replace(evidence_state(connection, dataset_id), **changes))
    connection.execute(delete(analyses).filter_by(dataset_id=dataset_id))
    connection.execute(insert(analyses).values(dataset_id=dataset_id, state=state))
