"""Stores the evidence about a dataset's samples. It belongs to no run, so every run shows the same."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from itertools import compress
from typing import Any

from sqlalchemy import Connection, delete, insert, select, update

from db.data.datasets import Dataset
from db.models.edits import unchanged
from db.models.predictions import Columns, only, update_rows
from db.queries.freshness import evidence_state
from db.schema.data import turns
from db.schema.evidence import analyses, evidence, twins


def save_evidence(dataset: Dataset, columns: Columns, intent_ids: list[int], since: int, /, **state: Any) -> None:
    """Sets these columns for these turns, and these fields of the `EvidenceState`.

    Dialogues that have been edited since the edit mark `since`, at which they were read, are left out.
    """
    with dataset.store.write() as connection:
        columns = only(columns, unchanged(connection, dataset.id, columns["turn_id"], since))
        there = set(connection.scalars(select(evidence.c.turn_id).join(turns).filter_by(dataset_id=dataset.id)))
        new = [(id,) for id in columns["turn_id"].tolist() if id not in there]
        dataset.store.backend.insert_rows(connection, evidence, ["turn_id"], new)
        update_rows(connection, update(evidence), columns, intent_ids)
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


def _note(connection: Connection, dataset_id: int, changes: dict[str, Any]) -> None:
    state = asdict(replace(evidence_state(connection, dataset_id), **changes))
    connection.execute(delete(analyses).filter_by(dataset_id=dataset_id))
    connection.execute(insert(analyses).values(dataset_id=dataset_id, state=state))
