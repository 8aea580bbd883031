"""Where intents shift, by the labels or, for an unlabelled previous turn, by the model's reading of it."""

import numpy as np

from gisnn.corpus import NO_LABEL, Corpus
from gisnn.model import Model
from gisnn.text.keys import Bools, Ints


def shifts_at(model: Model, corpus: Corpus, rows: Ints) -> tuple[Bools, Bools]:
    """For labelled rows that follow a user turn: whether each is a shift, and whether that was inferred."""
    previous = corpus.previous[rows]
    names = np.array(corpus.intents, object)
    inferred = corpus.label[previous] == NO_LABEL
    before = names[corpus.label[previous]]
    guesses = model.score(corpus, previous[inferred]).probabilities.argmax(1)
    before[inferred] = np.array(model.intents, object)[guesses]
    return before != names[corpus.label[rows]], inferred
