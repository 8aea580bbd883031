"""Reads what the plan takes from the analysis and from a run. It reads nothing of the test split."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import case, exists

from db.data.datasets import Dataset
from db.labelling.labels import stands
from db.models.runs import Run
from db.queries import kinds
from db.queries.expressions import inlined, parts
from db.queries.scans import joined
from db.schema.data import labels, turns
from db.schema.evidence import evidence

_e = evidence.c

by_person = exists().where(labels.c.turn_id == turns.c.id, labels.c.source == "person", stands)
"""Is true of a turn on which a person's label stands."""


def evidence_of(dataset: Dataset, run: Run, turn_ids: Sequence[int]) -> list[Any]:
    """Gives a row for each of these samples, with the columns of `analysis.fixes.candidates.Evidence`."""
    columns = {
        "id": turns.c.id,
        "answer": kinds.judged,
        "kind_bits": kinds.kind_bits,
        "by_person": by_person,
        "reviewed": kinds.reviewed,
        "suggested": _e.suggested_intent_id,
        "word": _e.word,
        "word_intent": _e.word_intent_id,
        "name": _e.new_name,
        "slot": case((_e.new_name.is_not(None), _e.figures["slot"].as_string())),
    }
    query = joined(dataset, run, *(column.label(name) for name, column in columns.items()))
    query = query.where(turns.c.split != "test")
    with dataset.store.read() as connection:
        asked = (query.where(turns.c.id.in_(inlined(list(part)))) for part in parts(turn_ids))
        return [row for one in asked for row in connection.execute(one)]
