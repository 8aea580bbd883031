"""Summarises how a dataset's intents flow, and what the history is worth."""

from dataclasses import dataclass
from threading import Lock

import numpy as np
from cachetools import LRUCache, cached
from numpy.typing import NDArray

from analysis.demo.flows import Answers, Flows, flows
from analysis.diagnosis.kinds import context_evidence
from db.models.runs import run_intents
from db.queries import stories
from gisnn.data.corpus import NO_LABEL, TEST, Corpus
from workflows.demo.demo_run import DemoRun

MAX_TURNS = 60_000
MAX_OUTSIDE_TURNS = 3_000
"""Fewer are read for an outside model, since each of its answers is a call."""


@dataclass(frozen=True)
class FlowSummary:
    flows: Flows
    every: int  # one dialogue in this many was looked at


def summarise_flows(demo_run: DemoRun) -> FlowSummary | None:
    """Gives None where no turn follows a user's turn. A turn without a label counts as what the run predicts."""
    corpus, every = stories.thinned(demo_run.dataset, MAX_OUTSIDE_TURNS if demo_run.run.about.outside else MAX_TURNS)
    rows = np.flatnonzero(~corpus.system & (corpus.previous >= 0))
    if not len(rows):
        return None
    previous, unknown = corpus.previous[rows], corpus.label == NO_LABEL
    judged = corpus.target & ~unknown & (corpus.split == TEST)
    involved = np.union1d(rows, previous)
    asked = involved[(unknown | judged)[involved]]
    predicted, alone, gain, loss = answers = _answers(demo_run, corpus)
    if len(new := asked[np.equal(predicted[asked], np.array(None))]):
        scores = demo_run.model.score(corpus, new, alone=True, spans=False)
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
        topic_of=demo_run.colours.topic,
    )
    return FlowSummary(found, every)


def _asked_of(demo_run: DemoRun, corpus: Corpus) -> tuple:
    said = hash((*corpus.texts, *(one.tobytes() for one in (corpus.text, corpus.position, corpus.system))))
    return demo_run.run.id, demo_run.run.created_at, *run_intents(demo_run.dataset, demo_run.run), said


@cached(LRUCache(4), _asked_of, Lock())
def _answers(demo_run: DemoRun, corpus: Corpus) -> NDArray:
    """Gives room for the four `Answers` to each row. No label changes those, so they are kept."""
    return np.full((4, len(corpus.text)), None)
