"""Tests how often a run's answer survives a change that should not matter."""

from dataclasses import replace
from random import Random

import numpy as np

from analysis.diagnosis.behaviour import after_unrelated, rewordings
from db.models import predictions
from db.models.runs import Run
from gisnn.data.corpus import NO_LABEL, TRAIN, Corpus
from gisnn.dialogue import Turn
from gisnn.predictor import Predictor, predict_many
from gisnn.text.recognition_errors import SoundAlikes
from workflows.diagnosis.evidence import Analysis
from workflows.models.runs import model_of

MAX_TRIED = 3000
_FULL_COMMAND = 0.9  # its label's probability without any history
_SHORTEST_COMMAND = 5

Failure = tuple[str, int, str, str]
"""A Failure holds the test, the sample's row, the changed text, and the intent then predicted."""


def store_behaviour(analysis: Analysis, run: Run, device: str | None) -> None:
    """Stores what only the run itself can say: how it reads each previous turn, and how it stands the tests."""
    dataset, corpus, model = analysis.dataset, analysis.corpus, model_of(analysis.dataset, run, device)
    rows = analysis.rows[corpus.previous[analysis.rows] >= 0]
    read = model.score(corpus, corpus.previous[rows], spans=False).probabilities.argmax(1)
    tried, failed = try_behaviour(model, corpus)
    ids = dict(zip(model.outputs, run.intent_ids, strict=True))
    named = [(test, int(analysis.turn_ids[row]), text, ids[intent]) for test, row, text, intent in failed]
    predictions.save_failures(dataset, run, named)
    before = {"turn_id": analysis.turn_ids[rows], "before_intent_id": read}
    predictions.update_predictions(dataset, run, before, run.intent_ids, behaviour=tried)


def try_behaviour(model: Predictor, corpus: Corpus) -> tuple[dict[str, int], list[Failure]]:
    """Runs the tests, and gives how many samples each tried, and the failures.

    Only samples that the model gets right are tried, and only held-out ones if there are any.
    """
    random, labelled = Random(0), np.flatnonzero(corpus.target & (corpus.label != NO_LABEL))
    held_out = labelled[corpus.split[labelled] != TRAIN]
    rows = np.sort(np.random.default_rng(0).permutation(held_out if len(held_out) else labelled)[:MAX_TRIED])
    scores = model.score(corpus, rows, alone=True)
    assert scores.alone is not None
    right, commands = {}, []
    for row, best, alone in zip(rows.tolist(), scores.probabilities.argmax(1), scores.alone, strict=True):
        turns = _turns(corpus, row, model.capabilities.history)
        if turns[-1].intent == model.intents[best]:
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
