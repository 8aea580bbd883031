"""Gives a run's answers in the form that the API and `gisnn predict` share, whoever made its model."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from db.models.runs import Run
from gisnn.data.corpus import Corpus
from gisnn.predictor import Predictor
from gisnn.text.keys import Ints


def answers(run: Run, model: Predictor, corpus: Corpus, rows: Ints) -> Iterator[dict[str, Any]]:
    """Gives the JSON of the answer of the run's `model` to each row, with null for what that model cannot give."""
    lacking = {} if model.capabilities.confidence else {"probabilities": None}
    for prediction in replace(model.score(corpus, rows), threshold=run.about.threshold).predictions():
        yield prediction.as_json() | lacking
