"""Gives the pages a run's model in a form that spares an outside one needless calls."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from math import ceil
from threading import Lock
from time import monotonic
from typing import TYPE_CHECKING

from cachetools import TTLCache, cached

from db.data.datasets import Dataset
from db.models.runs import Run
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
_rests_until: dict[Origin, float] = {}


def shown_model(dataset: Dataset, run: Run) -> "Model | OutsideModel":
    """Gives the run's model. A page is drawn again at every click, so an outside model's answers are kept a while."""
    model = model_of(dataset, run)
    if not isinstance(model, OutsideModel):
        return model
    return replace(model, ask=partial(_ask, model), kept=_answers(model.origin))


def _ask(model: OutsideModel, questions: Sequence[Question]) -> list[Answer]:
    """Asks the model, unless it has lately hung. Otherwise each click would wait for it again."""
    if (began := monotonic()) < _rests_until.get(model.origin, began):
        raise ModelError(
            "{model} kept a page waiting and then failed, so it is not asked again for {seconds} s.",
            model=model.origin.title,
            seconds=ceil(_rests_until[model.origin] - began),
        )
    try:
        return model.ask(questions)
    except ModelError:
        if monotonic() - began >= min(model.origin.timeout, _LONG_WAIT):
            _rests_until[model.origin] = monotonic() + RESTED_SECONDS
        raise


@cached(TTLCache(8, REMEMBERED_SECONDS), lock=Lock())
def _answers(origin: Origin) -> dict[str, Answer]:
    return {}
