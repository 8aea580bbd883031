"""Reads which samples two runs get right, for a paired test."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from sqlalchemy import select

from db.data.datasets import Dataset
from db.models.runs import Run, model_file
from db.queries.filtering import answer_of
from db.queries.scans import NULL, columns, listed, numbers
from db.schema.data import dialogues, turns
from db.schema.runs import predictions
from gisnn.data.overlap import is_among
from gisnn.dialogue import Split
from gisnn.inference.model_file import learned_keys
from gisnn.text.keys import Bools, Ints


def paired_answers(dataset: Dataset, run: Run, other: Run, splits: Sequence[Split]) -> tuple[Bools, Bools, Ints]:
    """Gives, for each labelled sample that both have scored, whether each is right, and the id of its dialogue."""
    values = [turns.c.intent_id, predictions.c.intent_id, answer_of(other.id), turns.c.dialogue_id]
    found = columns(dataset, run, values, turns.c.split.in_(splits), turns.c.intent_id.is_not(None))
    label, own, theirs, dialogue = (column[(found[1] != NULL) & (found[2] != NULL)] for column in found)
    return own == label, theirs == label, dialogue


def taught_validation(dataset: Dataset, run: Run) -> Ints:
    """Gives the ids of the validation dialogues that an imported model was trained on, by its file's own record."""
    if run.about.outside or not run.about.imported:
        return np.zeros(0, np.int64)
    read = partial(model_file, dataset.store, run.id)
    learned, validated = (learned_keys(read, name) for name in ("learned", "validated"))
    query = select(*map(listed, dialogues.c["id", "content_key"])).filter_by(dataset_id=dataset.id, split="val")
    ids, keys = map(numbers, dataset.store.rows(query)[0])
    return ids[
        is_among(keys, [] if learned is None else learned) & ~is_among(keys, [] if validated is None else validated)
    ]
