"""Gives the pages a run's model in a form that spares an outside one needless calls."""

from dataclasses import replace
from threading import Lock
from typing import TYPE_CHECKING

from cachetools import TTLCache, cached

from db.data.datasets import Dataset
from db.models.runs import Run
from gisnn.outside.answers import Answer
from gisnn.outside.model import OutsideModel
from gisnn.outside.origin import Origin
from workflows.models.runs import model_of

if TYPE_CHECKING:
    from gisnn.inference.model import Model

REMEMBERED_SECONDS = 300


def shown_model(dataset: Dataset, run: Run) -> "Model | OutsideModel":
    """Gives the run's model. A page is drawn again at every click, so an outside model's answers are kept a while."""
    model = model_of(dataset, run)
    return replace(model, kept=_answers(model.origin)) if isinstance(model, OutsideModel) else model


@cached(TTLCache(8, REMEMBERED_SECONDS), lock=Lock())
def _answers(origin: Origin) -> dict[str, Answer]:
    return {}
