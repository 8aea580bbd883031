"""Gives a run's answers in the form that the API and `gisnn predict` share, whoever made its model."""

from collections.abc import Iterator
from typing import Any

from db.models.runs import Run
from gisnn.data.corpus import Corpus
from gisnn.predictor import Predictor
from gisnn.text.keys import Ints


def answers(run: Run, model: Predictor, corpus: Corpus, rows: Ints) -> Iterator[dict[str, Any]]:
    """Gives the JSON of the answer of the run's `model` to each row, with null for what that model cannot give."""
    for prediction in model.score(corpus, rows).predictions():
        answer = prediction.as_json()
        if run.about.outside:  # Its scores have 0 for an intent that it did not name, and 1 if it gave no confidence.
            named = {intent: share for intent, share in prediction.probabilities.items() if share}
            answer |= {"probabilities": named if model.capabilities.confidence else None, "unread": None}
        yield answer
