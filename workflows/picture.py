"""The big picture of a dataset: how its intents flow, and what the history is worth."""

from dataclasses import dataclass
from threading import Lock

import numpy as np
from cachetools import LRUCache, cached
from numpy.typing import NDArray

from analysis.flows import Answers, Flows, flows
from analysis.kinds import context_evidence
from db import stories
from gisnn.corpus import NO_LABEL, TEST, Corpus
from workflows.scenes import Stage

MAX_TURNS = 60_000


@dataclass(frozen=True)
class Picture:
    flows: Flows
    every: int  # one dialogue in this many was looked at


def big_picture(stage: Stage) -> Picture | None:
    """Gives None where no turn follows a user's turn. A turn without a label counts as what the run predicts."""
    corpus, every = stories.thinned(stage.dataset, MAX_TURNS)
    rows = np.flatnonzero(~corpus.system & (corpus.previous >= 0))
    if not len(rows):
        return None
    previous, unknown = corpus.previous[rows], corpus.label == NO_LABEL
    judged = corpus.target & ~unknown & (corpus.split == TEST)
    involved = np.union1d(rows, previous)
    asked = involved[(unknown | judged)[involved]]
    predicted, alone, gain, loss = answers = _answers(stage, corpus)
    if len(new := asked[np.equal(predicted[asked], np.array(None))]):
        scores = stage.model.score(corpus, new, alone=True)
        assert scores.alone is not None
        answers[:2, new] = np.array(scores.intents, object)[np.stack([scores.probabilities, scores.alone]).argmax(2)]
        moved = context_evidence(scores.probabilities, scores.alone)
        answers[2:, new] = moved["gain"], moved["loss"]
    intent = np.where(unknown, predicted, np.array([*corpus.intents, None], object)[corpus.label])
    found = flows(
        intent[previous],
        intent[rows],
        inferred=unknown[rows] | unknown[previous],
        judged=judged[rows],
        answers=Answers(predicted[rows], alone[rows], gain[rows].astype(float), loss[rows].astype(float)),
        topic_of=stage.colours.topic,
    )
    return Picture(found, every)


def _asked_of(stage: Stage, corpus: Corpus) -> tuple:
    said = hash((*corpus.texts, *(one.tobytes() for one in (corpus.text, corpus.position, corpus.system))))
    return stage.run.id, stage.run.created_at, *stage.model.outputs, said


@cached(LRUCache(4), _asked_of, Lock())
def _answers(stage: Stage, corpus: Corpus) -> NDArray:
    """Gives room for the four `Answers` to each row. No label changes those, so they are kept."""
    return np.full((4, len(corpus.text)), None)
