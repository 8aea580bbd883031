"""Tests how often a run's answer survives a change that should not matter."""

from dataclasses import replace
from random import Random

import numpy as np

from analysis.diagnosis.behaviour import after_unrelated, rewordings
from db.data.datasets import Dataset, intent_names
from db.models import predictions
from db.models.runs import Run, run_intents
from gisnn.data.corpus import NO_LABEL, TRAIN, Corpus
from gisnn.dialogue import Turn
from gisnn.linear.features import sources
from gisnn.messages import Message
from gisnn.predictor import Predictor, predict_many
from gisnn.progress import Progress, silent
from gisnn.text.recognition_errors import SoundAlikes
from workflows.diagnosis.evidence import Analysis
from workflows.models.runs import model_of

MAX_TRIED, MAX_TRIED_SLOWLY = 3000, 300
_FULL_COMMAND = 0.9  # its label's probability without any history
_SHORTEST_COMMAND = 5

Failure = tuple[str, int, str, str]
"""A Failure holds the test, the sample's row, the changed text, and the intent then predicted."""


def store_readings(analysis: Analysis, run: Run, model: Predictor | None) -> None:
    """Stores how the run's model, or without one the linear models, read the turn before each sample."""
    corpus, rows = analysis.corpus, analysis.rows[analysis.corpus.previous[analysis.rows] >= 0]
    before = corpus.previous[rows]
    if model:
        read, intent_ids = model.score(corpus, before, spans=False).probabilities, run.intent_ids
    else:
        linear = analysis.linear
        paths = linear.paths_of(linear.features.bags, sources(corpus, before), linear.fold[before])
        read, intent_ids = linear.probabilities(paths), analysis.intent_ids
    columns = {"turn_id": analysis.turn_ids[rows], "before_intent_id": read.argmax(1)}
    predictions.update_predictions(analysis.dataset, run, columns, intent_ids)


def behaviour_on_request(dataset: Dataset, run: Run, *, device: str | None = None, progress: Progress = silent) -> None:
    """Tests a model that is slow or costly to ask, an outside one or one with an encoder, on fewer samples."""
    progress(0, Message("Testing the run's behaviour"))
    store_behaviour(Analysis.open(dataset), run, model_of(dataset, run, device), MAX_TRIED_SLOWLY)


def store_behaviour(analysis: Analysis, run: Run, model: Predictor, most: int = MAX_TRIED) -> None:
    """Stores how the run's model stands the tests."""
    dataset, turn_ids = analysis.dataset, analysis.turn_ids
    tried, failed = try_behaviour(model, analysis.corpus, most)
    ids = {name: id for id, name in intent_names(dataset).items()}
    ids |= dict(zip(run_intents(dataset, run), run.intent_ids, strict=True))
    named = [(test, int(turn_ids[row]), text, ids[intent]) for test, row, text, intent in failed if intent in ids]
    predictions.save_failures(dataset, run, named)
    predictions.note(dataset, run, behaviour=tried)


def try_behaviour(model: Predictor, corpus: Corpus, most: int = MAX_TRIED) -> tuple[dict[str, int], list[Failure]]:
    """Runs the tests, and gives how many samples each tried, and the failures.

    Only samples that the model gets right are tried, and only held-out ones if there are any.
    """
    random, labelled = Random(0), np.flatnonzero(corpus.target & (corpus.label != NO_LABEL))
    held_out = labelled[corpus.split[labelled] != TRAIN]
    rows = np.sort(np.random.default_rng(0).permutation(held_out if len(held_out) else labelled)[:most])
    scores = model.score(corpus, rows, alone=True)
    assert scores.alone is not None
    right, commands = {}, []
    for row, best, alone in zip(rows.tolist(), scores.probabilities.argmax(1), scores.alone, strict=True):
        turns = _turns(corpus, row, model.capabilities.history)
        if turns[-1].intent == scores.intents[best]:
            right[row] = turns
            if alone[best] >= _FULL_COMMAND and len(turns[-1].text) >= _SHORTEST_COMMAND:
                commands.append(row)

    cases: dict[str, dict[int, list[Turn]]] = {}
    for test, reword in rewordings(SoundAlikes(corpus.texts)).items():
        texts = {row: reword(turns[-1].text, random) for row, turns in right.items()}
        cases[test] = {
            row: [*turns[:-1], replace(turns[-1], text=texts[row])]
            for row, turns in right.items()
            if texts[row] != turns[-1].text
        }
    histories = list(right.values())
    moved = {row: after_unrelated(right[row][-1], histories, random) for row in commands if model.capabilities.history}
    cases["unrelated_history"] = {row: turns for row, turns in moved.items() if turns}

    failures = [
        (test, row, turns[-2 if test == "unrelated_history" else -1].text, prediction.intent)
        for test, own in cases.items()
        if own
        for (row, turns), prediction in zip(own.items(), predict_many(model, list(own.values())), strict=True)
        if prediction.intent != turns[-1].intent
    ]
    return {test: len(own) for test, own in cases.items()}, failures


def _turns(corpus: Corpus, row: int, window: int) -> list[Turn]:
    return [
        Turn(
            corpus.texts[corpus.text[at]],
            "system" if corpus.system[at] else "user",
            None if corpus.label[at] == NO_LABEL else corpus.intents[corpus.label[at]],
        )
        for at in range(row - min(corpus.position[row], window), row + 1)
    ]
