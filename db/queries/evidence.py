"""Reads the evidence about the sample on screen, and what the search for weak slices needs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import func, select

from db.causes.reasons import Reason, sides, why
from db.data.datasets import Dataset, names_in
from db.labelling.labels import stands
from db.models.edits import edited_since
from db.models.runs import Run
from db.queries import kinds, samples
from db.queries.filtering import Filter
from db.queries.freshness import evidence_state
from db.queries.samples import Sample
from db.queries.scans import joined
from db.schema.data import dialogues, labels, turns
from db.schema.evidence import evidence, twins
from db.schema.runs import failures
from gisnn.data.metadata import shown_metadata

_e = evidence.c
_TWINS_SHOWN = 5


@dataclass(frozen=True)
class Evidence:
    reasons: list[Reason]  # one for each of its causes
    reviewed: bool
    analysed: bool  # whether its causes have been sought
    neighbours: list[tuple[Sample, float]]  # training samples, each with its likeness
    twins: list[Sample]  # those with another label first
    sides: list[Sample]  # where it is contradicted, training samples with nearly the same words, of each label


def evidence_for(dataset: Dataset, run: Run | None, sample: Sample) -> Evidence:
    """Gives what is known of the sample. A neighbour that was edited or deleted since the analysis is left out."""
    told = why(dataset, run, [sample]).get(sample.turn_id) if run else None
    side_ids = [one.turn_id for one in sides(told.facts)] if told and "contradicted" in sample.kinds else []
    facts = joined(dataset, run, kinds.examined, _e.neighbours, kinds.reviewed)
    group = select(twins.c.first_turn_id).where(twins.c.turn_id == sample.turn_id).scalar_subquery()
    same = select(turns.c.id).join(twins).where(twins.c.first_turn_id == group, turns.c.id != sample.turn_id)
    label = select(turns.c.intent_id).where(turns.c.id == sample.turn_id).correlate(None).scalar_subquery()
    with dataset.store.read() as connection:
        row = connection.execute(facts.where(turns.c.id == sample.turn_id)).one()
        examined, near, reviewed = row
        likeness = dict(near or ())
        edited = edited_since(dataset.id, evidence_state(connection, dataset.id).first_edit_mark)
        gone = set(connection.scalars(select(turns.c.id).where(turns.c.id.in_(likeness), turns.c.id.in_(edited))))
        same = same.order_by((turns.c.intent_id == label).nulls_first(), turns.c.id)
        twin_ids = connection.scalars(same.limit(_TWINS_SHOWN)).all()
    named = turns.c.id.in_([*likeness, *twin_ids, *side_ids])
    found = {one.turn_id: one for one in samples.find(dataset, run, Filter(), named)}
    nearest = [(found[id], value) for id, value in likeness.items() if id in found and id not in gone]
    same_words, both = ([found[id] for id in ids if id in found] for ids in (twin_ids, side_ids))
    return Evidence(told.reasons if told else [], bool(reviewed), bool(examined), nearest, same_words, both)


def is_standing(dataset: Dataset, event: str) -> bool:
    """Says whether the label that was given under that event has not been undone."""
    return dataset.store.scalar(select(labels.c.id).where(labels.c.event == event, stands)) is not None


def failures_at(dataset: Dataset, run: Run, test: str, turn_ids: Sequence[int]) -> dict[int, tuple[str, str]]:
    """Gives the changed text and the intent then predicted, by turn id."""
    query = select(*failures.c["turn_id", "text", "intent_id"]).filter_by(run_id=run.id, test=test)
    with dataset.store.read() as connection:
        names = names_in(connection, dataset.id)
        rows = connection.execute(query.where(failures.c.turn_id.in_(turn_ids)))
        return {turn_id: (text, names[intent_id]) for turn_id, text, intent_id in rows}


def metadata_of(dataset: Dataset) -> dict[int, dict[str, str]]:
    """Gives each labelled turn's metadata by its id. The turn's own values override its dialogue's."""
    query = select(turns.c.id, dialogues.c.meta, turns.c.meta).select_from(turns.join(dialogues))
    query = query.where(turns.c.dataset_id == dataset.id, turns.c.intent_id.is_not(None))
    rows = dataset.store.rows(query.where(func.coalesce(turns.c.meta, dialogues.c.meta).is_not(None)))
    return {turn_id: shown_metadata(outer, own) for turn_id, outer, own in rows}


def outcomes(dataset: Dataset, run: Run) -> list[Any]:
    """Gives (turn id, is wrong, is a shift, has a rare character) of each analysed, labelled sample."""
    query = joined(dataset, run, turns.c.id, kinds.wrong, kinds.shifted, _e.rare.is_(True))
    query = query.where(kinds.wrong.is_not(None), _e.familiarity.is_not(None)).order_by(turns.c.id)
    return list(dataset.store.rows(query))
