"""What an analysis stores beside a run's predictions, and reads back for the sample on screen."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any

from sqlalchemy import delete, func, select

from db.data.datasets import Dataset, names_in
from db.labelling.labels import stands
from db.models.predictions import edited_since, unchanged
from db.models.runs import Run
from db.queries import kinds, samples
from db.queries.filtering import Filter
from db.queries.samples import Sample
from db.queries.scans import joined
from db.schema.data import dialogues, labels, turns
from db.schema.runs import failures, predictions, twins

_p = predictions.c
_TWINS_SHOWN = 5


@dataclass(frozen=True)
class Evidence:
    gain: float | None  # see analysis.diagnosis.kinds
    loss: float | None
    familiarity: float | None
    reviewed: bool
    analysed: bool  # whether the jury has judged it
    neighbours: list[tuple[Sample, float]]  # training samples, each with its likeness
    twins: list[Sample]  # those with another label first


def evidence_for(dataset: Dataset, run: Run, sample: Sample) -> Evidence:
    """A neighbour that has been edited or deleted since the analysis is left out."""
    facts = joined(
        dataset, run, *_p["gain", "loss", "familiarity", "suggested_intent_id", "neighbours"], kinds.reviewed
    )
    edited = edited_since(dataset.id, run.likeness_marks.get("first_edit_mark", 0))
    group = select(twins.c.first_turn_id).where(twins.c.turn_id == sample.turn_id).scalar_subquery()
    same = select(turns.c.id).join(twins).where(twins.c.first_turn_id == group, turns.c.id != sample.turn_id)
    label = select(turns.c.intent_id).where(turns.c.id == sample.turn_id).correlate(None).scalar_subquery()
    with dataset.store.read() as connection:
        row = connection.execute(facts.where(turns.c.id == sample.turn_id)).one()
        gain, loss, familiarity, suggested, near, reviewed = row
        likeness = dict(near or ())
        gone = set(connection.scalars(select(turns.c.id).where(turns.c.id.in_(likeness), turns.c.id.in_(edited))))
        twin_ids = connection.scalars(
            same.order_by((turns.c.intent_id == label).nulls_first(), turns.c.id).limit(_TWINS_SHOWN)
        ).all()
    found = {one.turn_id: one for one in samples.find(dataset, run, Filter(), turns.c.id.in_([*likeness, *twin_ids]))}
    nearest = [(found[id], value) for id, value in likeness.items() if id in found and id not in gone]
    same_words = [found[id] for id in twin_ids if id in found]
    return Evidence(gain, loss, familiarity, bool(reviewed), suggested is not None, nearest, same_words)


def is_standing(dataset: Dataset, event: str) -> bool:
    """Says whether the label that was given under that event has not been undone."""
    with dataset.store.read() as connection:
        return connection.scalar(select(labels.c.id).where(labels.c.event == event, stands)) is not None


def save_twins(dataset: Dataset, rows: Sequence[Sequence[int]], since: int) -> None:
    """Replaces the dataset's twins with rows of (turn id, id of the first of its twins), read at that edit mark."""
    with dataset.store.write() as connection:
        own = select(turns.c.id).where(turns.c.dataset_id == dataset.id)
        connection.execute(delete(twins).where(twins.c.turn_id.in_(own)))
        kept = compress(rows, unchanged(connection, dataset.id, [row[0] for row in rows], since))
        dataset.store.backend.insert_rows(connection, twins, twins.c.keys(), kept)


def save_failures(dataset: Dataset, run: Run, rows: Sequence[tuple[str, int, str, int]]) -> None:
    """Replaces the run's failures with rows of (test, turn id, changed text, id of the intent then predicted)."""
    with dataset.store.write() as connection:
        connection.execute(delete(failures).filter_by(run_id=run.id))
        kept = compress(rows, unchanged(connection, dataset.id, [row[1] for row in rows], run.edit_mark))
        dataset.store.backend.insert_rows(connection, failures, failures.c.keys(), [(run.id, *row) for row in kept])


def failures_at(dataset: Dataset, run: Run, test: str, turn_ids: Sequence[int]) -> dict[int, tuple[str, str]]:
    """The changed text and the intent then predicted, by turn id."""
    query = select(*failures.c["turn_id", "text", "intent_id"]).filter_by(run_id=run.id, test=test)
    with dataset.store.read() as connection:
        names = names_in(connection, dataset.id)
        rows = connection.execute(query.where(failures.c.turn_id.in_(turn_ids)))
        return {turn_id: (text, names[intent_id]) for turn_id, text, intent_id in rows}


def metadata_of(dataset: Dataset) -> dict[int, dict[str, Any]]:
    """By turn id, for labelled turns: their dialogue's metadata, and over that their own."""
    query = select(turns.c.id, dialogues.c.meta, turns.c.meta).select_from(turns.join(dialogues))
    query = query.where(turns.c.dataset_id == dataset.id, turns.c.intent_id.is_not(None))
    with dataset.store.read() as connection:
        rows = connection.execute(query.where(func.coalesce(turns.c.meta, dialogues.c.meta).is_not(None)))
        return {turn_id: (outer or {}) | (own or {}) for turn_id, outer, own in rows}


def outcomes(dataset: Dataset, run: Run) -> list[Any]:
    """(turn id, whether wrong, whether a shift, whether it has a rare character) of each analysed, labelled sample."""
    query = joined(dataset, run, turns.c.id, kinds.wrong, kinds.shifted, _p.rare.is_(True))
    query = query.where(kinds.wrong.is_not(None), _p.familiarity.is_not(None)).order_by(turns.c.id)
    with dataset.store.read() as connection:
        return list(connection.execute(query))
