"""Finds the test dialogues that a run has seen in training, which flatter its score."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from sqlalchemy import select

from db.data.datasets import Dataset
from db.data.imports import ids_in
from db.models.runs import Run, model_file
from db.queries.scans import columns, listed, numbers, outlasting_labels, remembered
from db.schema.data import dialogues, imports, turns
from db.schema.runs import predictions
from gisnn.data.overlap import is_among
from gisnn.inference.model_file import learned_keys
from gisnn.text.keys import Ints


@dataclass(frozen=True)
class Answers:
    """Answers are a run's answers for the labelled test samples, with an item for each."""

    labels: Ints
    predicted: Ints
    dialogues: Ints
    repeated: np.ndarray  # whether the sample's dialogue was seen in training


@remembered
def answers_if_repeated(dataset: Dataset, run: Run) -> Answers | None:
    """Gives None where no test dialogue repeats a training one."""
    if not len(repeats := _repeated_dialogues(dataset, run)):
        return None
    values = [turns.c.intent_id, predictions.c.intent_id, turns.c.dialogue_id]
    scope = (turns.c.split == "test", turns.c.intent_id.is_not(None), predictions.c.intent_id.is_not(None))
    labels, predicted, dialogue_ids = columns(dataset, run, values, *scope)
    repeated = is_among(dialogue_ids, repeats)
    return Answers(labels, predicted, dialogue_ids, repeated) if repeated.any() else None


@outlasting_labels
def _repeated_dialogues(dataset: Dataset, run: Run) -> Ints:
    """Goes by the model file where that lists what it learned, and otherwise by the dataset's own splits."""
    if run.about.outside:  # nothing is known of what it learned
        return np.zeros(0, np.int64)
    learned = learned_keys(partial(model_file, dataset.store, run.id))
    own, is_test = dialogues.c.dataset_id == dataset.id, dialogues.c.split == "test"
    tested = select(*map(listed, dialogues.c["id", "first_turn", "content_key"])).where(own, is_test)
    regrouped = select(imports.c.own_turns).filter_by(dataset_id=dataset.id)
    regrouped = regrouped.where(imports.c.replaces_since < run.created_at, imports.c.created_at > run.created_at)
    with dataset.store.read() as connection:
        ids, first_turns, keys = map(numbers, connection.execute(tested).one())
        if learned is None and not run.about.imported:
            learned = numbers(connection.scalar(select(listed(dialogues.c.content_key)).where(own, ~is_test)))
        replaced = [pair for ranges in connection.scalars(regrouped) for pair in ranges]
    repeats = is_among(keys, [] if learned is None else learned)
    if run.about.imported:
        return ids[repeats]
    repeats |= is_among(first_turns, ids_in(replaced))
    return np.union1d(ids[repeats], _stored_twice(dataset))


def _stored_twice(dataset: Dataset) -> Ints:
    """Gives the test dialogues with the id and the opening of one outside the test split, such as a longer copy."""
    renamed, other = dialogues.alias(), dialogues.alias()
    pairs = [
        select(*renamed.c["id", "split"], *other.c["id", "split"])
        .where(renamed.c.dataset_id == dataset.id, other.c.dataset_id == dataset.id, renamed.c.file_id.is_not(None))
        .where(column == renamed.c.file_id, other.c.opening_key == renamed.c.opening_key)
        for column in other.c["name", "file_id"]
    ]
    with dataset.store.read() as connection:
        rows = [row for query in pairs for row in connection.execute(query) if (row[1] == "test") != (row[3] == "test")]
    return np.array([row[0] if row[1] == "test" else row[2] for row in rows], np.int64)
