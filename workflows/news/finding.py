"""Compares a batch with what came before it, and stores the statements."""

from dataclasses import replace

import numpy as np

from analysis.news.chance import LEAST_EFFECT, effect
from analysis.news.differences import Difference, Scope, compare
from analysis.news.phrases import LEAST_PHRASE_EFFECT
from analysis.news.samples import UNKNOWN, UNSURE, Answers, Samples
from db.data.datasets import Dataset
from db.data.lexicons import read_lexicons
from db.models.runs import Run, active_run
from db.news.batches import Batch, later_batches
from db.news.reading import Sides, counted, least_depth, read_sides
from db.news.records import Figure, Record, Statement, marks_of, save_record
from db.queries.filtering import Filter
from gisnn.messages import Message
from gisnn.progress import Progress, silent

_ANY_DEPTH = 99_999


def find_news(dataset: Dataset, batch_id: int, *, progress: Progress = silent) -> None:
    """Compares by the stored answers of the active run, and calls no model. A batch that is gone is passed over."""
    run = active_run(dataset)
    if not (batch := next((one for one in later_batches(dataset) if one.id == batch_id), None)):
        return
    marks, depth = marks_of(dataset, run, batch), least_depth(dataset, batch)
    run = None if run and run.merged_since_scoring else run
    progress(0, Message("Reading the text"))
    samples = _samples(read_sides(dataset, run, batch, depth, UNSURE), batch)
    progress(0.3, Message("Testing the differences"))
    found = compare(samples, read_lexicons(dataset))
    statements = (_statement(dataset, run, one, depth) for one in found.differences)
    record = Record(marks, list(found.compared), [one for one in statements if one])
    progress(1, Message("Saving"))
    save_record(dataset, batch, record)


def _samples(sides: Sides, batch: Batch) -> Samples:
    given = sides.answers
    samples = Samples.of(
        sides.taken.corpus,
        sides.rows,
        new=np.isin(sides.origin, batch.ids),
        origin=sides.origin,
        caller=sides.caller,
        answers=Answers(given["learned"] == 1, given["predicted"], given["predicted_shift"], given["unsure"]),
        spans=sides.spans,
    )
    return replace(samples, label=np.where(samples.label == UNKNOWN, UNKNOWN, sides.taken.intent_ids[sides.rows]))


def _statement(dataset: Dataset, run: Run | None, found: Difference, depth: int) -> Statement | None:
    """Counts both figures by the filters of their lists. The test weighed samples, so these must bear it out too."""
    phrase, intents = found.phrase, (found.intent or 0,)
    hits = {
        "label": Filter(labels=intents),
        "predicted": Filter(predicted=intents),
        "shift": Filter(shift="yes"),
        "predicted_shift": Filter(predicted_shift="yes"),
        "unsure": Filter(confidence=(0.0, UNSURE)),
        "phrase": Filter(text=phrase.text if phrase else "", current_turn=True),
    }[found.measure]

    def figure(side: Scope) -> Figure:
        scope = Filter(imports=side.imports, splits=side.splits, depth=(depth, _ANY_DEPTH) if depth else ())
        return Figure(*counted(dataset, run, scope, hits), replace(scope, **hits.narrowing))

    now, before = figure(found.now), figure(found.before)
    if effect(now.share, before.share) * (1 if found.grew else -1) < (LEAST_PHRASE_EFFECT if phrase else LEAST_EFFECT):
        return None
    return Statement(found.measure, now, before, *((phrase.slot, phrase.name_list) if phrase else ()))
