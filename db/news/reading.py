"""Reads the samples of a batch and those before it, and counts the figures of a statement."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sqlalchemy import ColumnElement, and_, func, select

from db.data.datasets import Dataset, is_sample
from db.data.dialogues import Snapshot, snapshot
from db.data.imports import Import, brought_by
from db.models.runs import Run
from db.news.batches import Batch
from db.news.callers import callers_of
from db.queries import kinds
from db.queries.expressions import scrambled
from db.queries.filtering import Filter, conditions, predicted_shift
from db.queries.scans import columns, grouped
from db.queries.spans import predicted_in
from db.schema.data import turns
from db.schema.runs import predictions
from gisnn.spans import Spans
from gisnn.text.keys import Ints

MOST_TURNS = 100_000
"""From a side that has more turns, dialogues with about this many are drawn for the tests. Figures count them all."""

_STEPS = 2**16


@dataclass(frozen=True)
class Sides:
    """Sides are the samples to be tested. Each array has an item for each of them, with -1 for what is not known."""

    taken: Snapshot  # their dialogues
    rows: Ints  # in its corpus
    origin: Ints  # the import
    answers: dict[str, Ints]  # the run's: `learned`, `predicted`, `predicted_shift` and `unsure`
    caller: Ints
    spans: dict[int, Spans]  # that the run finds in the batch, by place


def least_depth(dataset: Dataset, batch: Batch) -> int:
    """Gives the history that a sample needs to be compared. Later turns of dialogues differ from first ones."""
    if not batch.only_extends:
        return 0
    return (
        dataset.store.scalar(select(func.min(turns.c.position)).where(brought_by(dataset, batch.ids), is_sample)) or 0
    )


def read_sides(dataset: Dataset, run: Run | None, batch: Batch, depth: int, unsure: float) -> Sides:
    """Reads the samples that have `depth` earlier turns or more. `unsure` is the highest confidence that is low."""
    chosen = (_drawn(dataset, batch.imports) | _drawn(dataset, batch.earlier)) & (turns.c.position >= depth)
    whole = select(turns.c.dialogue_id).where(chosen, is_sample).correlate(None)
    taken, answer = snapshot(dataset, turns.c.dialogue_id.in_(whole)), predictions.c
    # What a model from elsewhere has learned is not known, so it is taken to be the training split.
    learned = (
        (turns.c.split == "train") & turns.c.intent_id.is_not(None) if run and run.about.imported else kinds.learned
    )
    values = {"learned": learned, "predicted": answer.intent_id, "predicted_shift": predicted_shift}
    values["unsure"] = answer.confidence <= unsure
    ids, dialogue_ids, *found = columns(dataset, run, [turns.c.id, turns.c.dialogue_id, *values.values()], chosen)
    ids, rows, places = np.intersect1d(taken.turn_ids, ids, return_indices=True)
    ranges = sorted((first, one.id) for one in (*batch.earlier, *batch.imports) for first, _ in one.own_turns)
    firsts, owners = np.array(ranges).T
    origin = owners[np.searchsorted(firsts, ids, "right") - 1]
    with dataset.store.read() as connection:
        fresh = ids[np.isin(origin, batch.ids)].tolist()
        tagged = predicted_in(connection, run.id, fresh) if run and run.capabilities.slots else {}
    return Sides(
        taken,
        rows,
        origin,
        {name: column[places] for name, column in zip(values, found, strict=True)},
        callers_of(dataset, ids, dialogue_ids[places]),
        {at: tagged[id] for at, id in enumerate(ids.tolist()) if id in tagged},
    )


def counted(dataset: Dataset, run: Run | None, scope: Filter, hits: Filter) -> tuple[int, int]:
    """Counts the samples of the scope that meet `hits`, and those of which it is known whether they do."""
    sizes = dict(grouped(dataset, run, [and_(*conditions(dataset, hits))], *conditions(dataset, scope)))
    return sizes.get(1, 0), sizes.get(1, 0) + sizes.get(0, 0)


def _drawn(dataset: Dataset, imports: Sequence[Import]) -> ColumnElement[bool]:
    own, share = brought_by(dataset, [one.id for one in imports]), MOST_TURNS / sum(one.turns for one in imports)
    return own if share >= 1 else own & (scrambled(turns.c.dialogue_id) % _STEPS < int(share * _STEPS))
