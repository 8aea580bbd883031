"""Summarises how a dataset's intents flow, and what the history is worth."""

from dataclasses import dataclass
from threading import Lock

import numpy as np
from cachetools import LRUCache, cached
from numpy.typing import NDArray

from analysis.demo.flows import Answers, Flows, flows
from analysis.diagnosis.kinds import context_evidence
from db.data.dialogues import Snapshot, snapshot
from db.models.runs import run_intents
from db.queries import stories
from db.queries.expressions import inlined
from db.queries.filtering import names_today
from db.schema.data import turns
from gisnn.data.corpus import Corpus
from gisnn.text.keys import Ints
from workflows.demo.demo_run import DemoRun

MAX_TURNS = 60_000
MAX_OUTSIDE_TURNS = 3_000
"""Fewer are read for an outside model, since each of its answers is a call."""


@dataclass(frozen=True)
class FlowSummary:
    flows: Flows
    every: int  # one dialogue in this many was looked at


def summarise_flows(demo_run: DemoRun) -> FlowSummary | None:
    """Gives None where no turn follows a user's turn. A turn without a label counts as what the run predicts.

    The model is asked only about the turns that have no stored answer, or none since intents were merged.
    """
    dataset, run = demo_run.dataset, demo_run.run
    said = stories.user_turns(dataset, run, MAX_OUTSIDE_TURNS if run.about.outside else MAX_TURNS)
    rows = np.flatnonzero(said.dialogue[1:] == said.dialogue[:-1]) + 1
    if not len(rows):
        return None
    known = names_today(dataset)
    names = np.array([known.get(id) for id in range(max(known, default=0) + 1)], object)
    previous, unknown = rows - 1, said.label == 0
    judged = said.tested & ~unknown
    alone = said.alone if run.capabilities.history else said.answer
    answers = Answers(names[said.answer], names[alone], said.gain, said.loss)
    lacking = (said.answer == 0) | (said.tested & (alone == 0)) | run.merged_since_scoring
    wanted = np.union1d(rows[(unknown | judged)[rows]], previous[unknown[previous]])
    if len(asked := wanted[lacking[wanted]]):
        taken = snapshot(dataset, turns.c.dialogue_id.in_(inlined(np.unique(said.dialogue[lacking]).tolist())))
        _ask(demo_run, taken, said.ids, asked, answers)
    intent = np.where(unknown, answers.predicted, names[said.label])
    found = flows(
        intent[previous],
        intent[rows],
        inferred=unknown[rows] | unknown[previous],
        judged=judged[rows],
        answers=Answers(answers.predicted[rows], answers.alone[rows], answers.gain[rows], answers.loss[rows]),
        topic_of=demo_run.colours.topic,
    )
    return FlowSummary(found, said.every)


def _ask(demo_run: DemoRun, taken: Snapshot, ids: Ints, asked: Ints, answers: Answers) -> None:
    """Fills in the `answers` at the places `asked`, which have none stored. `ids` has the turn id of each place."""
    _ids, found, rows = np.intersect1d(ids[asked], taken.turn_ids, return_indices=True)
    kept = _answers(demo_run, taken.corpus)
    if len(new := rows[np.equal(kept[0, rows], np.array(None))]):
        scores = demo_run.model.score(taken.corpus, new, alone=True, spans=False)
        assert scores.alone is not None
        kept[:2, new] = np.array(scores.intents, object)[np.stack([scores.probabilities, scores.alone]).argmax(2)]
        moved = context_evidence(scores.probabilities, scores.alone)
        kept[2:, new] = moved["gain"], moved["loss"]
    for column, values in zip((answers.predicted, answers.alone, answers.gain, answers.loss), kept, strict=True):
        column[asked[found]] = values[rows]


def _asked_of(demo_run: DemoRun, corpus: Corpus) -> tuple:
    said = hash((*corpus.texts, *(one.tobytes() for one in (corpus.text, corpus.position, corpus.system))))
    return demo_run.run.id, demo_run.run.created_at, *run_intents(demo_run.dataset, demo_run.run), said


@cached(LRUCache(4), _asked_of, Lock())
def _answers(demo_run: DemoRun, corpus: Corpus) -> NDArray:
    """Gives room for the four `Answers` to each row. No label changes those, so they are kept."""
    return np.full((4, len(corpus.text)), None)
