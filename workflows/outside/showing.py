"""Gives the pages a run's model in a form that spares an outside one needless calls."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from threading import Lock
from time import monotonic
from typing import TYPE_CHECKING

from cachetools import TTLCache, cached

from db.data.datasets import Dataset
from db.models.runs import Run
from gisnn.messages import Message, sentences
from gisnn.outside.answers import Answer
from gisnn.outside.model import ModelError, OutsideModel, Question
from gisnn.outside.origin import Origin
from workflows.models.runs import model_of

if TYPE_CHECKING:
    from gisnn.inference.model import Model

REMEMBERED_SECONDS = 300
RESTED_SECONDS = 60
"""A model that kept a page waiting and then failed is not asked by any page for this long."""

_LONG_WAIT = 5
_hung: dict[Origin, tuple[float, str]] = {}  # when each last did, and what to say


def shown_model(dataset: Dataset, run: Run) -> "Model | OutsideModel":
    """Gives the run's model. A page is drawn again at every click, so an outside model's answers are kept a while."""
    model = model_of(dataset, run)
    if not isinstance(model, OutsideModel):
        return model
    return replace(model, ask=partial(_ask, model), kept=_answers(model.origin))


def _ask(model: OutsideModel, questions: Sequence[Question]) -> list[Answer]:
    """Asks the model, unless it has lately hung. Otherwise each click would wait for it again."""
    began, failure = monotonic(), _hung.get(model.origin)
    if failure and began < failure[0] + RESTED_SECONDS:
        raise ModelError(failure[1])
    try:
        return model.ask(questions)
    except ModelError as error:
        if monotonic() - began >= min(model.origin.timeout, _LONG_WAIT):
            rest = Message("Pages ask it again after {seconds} s.", seconds=RESTED_SECONDS)
            _hung[model.origin] = monotonic(), sentences([error.message, rest])
        raise


@cached(TTLCache(8, REMEMBERED_SECONDS), lock=Lock())
def _answers(origin: Origin) -> dict[str, Answer]:
    return {}
