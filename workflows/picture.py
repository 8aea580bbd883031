"""The big picture of a dataset: how its intents flow, and what the history is worth."""

from dataclasses import dataclass

import numpy as np

from analysis.flows import Flows, flows
from db import stories
from gisnn.corpus import NO_LABEL, TEST
from workflows.scenes import Stage

MAX_TURNS = 60_000


@dataclass(frozen=True)
class Picture:
    flows: Flows
    every: int  # one dialogue in this many was looked at


def big_picture(stage: Stage) -> Picture | None:
    """None where no turn follows a user's turn. A turn without a label counts as what the run predicts."""
    corpus, every = stories.thinned(stage.dataset, MAX_TURNS)
    rows = np.flatnonzero(~corpus.system & (corpus.previous >= 0))
    if not len(rows):
        return None
    previous, unknown = corpus.previous[rows], corpus.label == NO_LABEL
    judged = corpus.target & ~unknown & (corpus.split == TEST)
    involved = np.union1d(rows, previous)
    asked = involved[(unknown | judged)[involved]]
    scores = stage.model.score(corpus, asked, alone=True)
    assert scores.alone is not None
    predicted, alone = np.full((2, len(unknown)), None)
    predicted[asked], alone[asked] = (
        np.array(scores.intents, object)[shares.argmax(1)] for shares in (scores.probabilities, scores.alone)
    )
    intent = np.where(unknown, predicted, np.array([*corpus.intents, None], object)[corpus.label])
    found = flows(
        intent[previous],
        intent[rows],
        inferred=unknown[rows] | unknown[previous],
        judged=judged[rows],
        predicted=predicted[rows],
        alone=alone[rows],
    )
    return Picture(found, every)
