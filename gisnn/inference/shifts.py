"""Finds where intents and topics shift, by the labels or, for an unlabelled turn, by the model's reading of it."""

import numpy as np
from numpy.typing import NDArray

from gisnn.data.corpus import NO_LABEL, Corpus
from gisnn.inference.model import Model
from gisnn.text.keys import Bools, Ints


def shifts_at(model: Model, corpus: Corpus, rows: Ints) -> tuple[Bools, Bools]:
    """Says of labelled rows that follow a user turn whether each is a shift, and whether that was inferred."""
    previous = corpus.previous[rows]
    return intents_at(model, corpus, previous) != intents_at(model, corpus, rows), corpus.label[previous] == NO_LABEL


def topic_shifts_at(model: Model, corpus: Corpus, rows: Ints) -> tuple[Bools, Bools]:
    """Does the same as `shifts_at`, for changes of topic."""
    previous = corpus.previous[rows]
    return topics_at(model, corpus, previous) != topics_at(model, corpus, rows), corpus.label[previous] == NO_LABEL


def intents_at(model: Model, corpus: Corpus, rows: Ints) -> NDArray[np.object_]:
    """Names each row's label, or the model's answer where it has none."""
    unlabelled = corpus.label[rows] == NO_LABEL
    names = np.array([*corpus.intents, None], object)[corpus.label[rows]]
    answers = model.score(corpus, rows[unlabelled], spans=False).probabilities.argmax(1)
    names[unlabelled] = np.array(model.intents, object)[answers]
    return names


def topics_at(model: Model, corpus: Corpus, rows: Ints) -> NDArray[np.object_]:
    """Names the topic of each of `intents_at`."""
    return np.array([model.topic_of(intent) for intent in intents_at(model, corpus, rows)], object)
