"""Maps an outside model's own names for intents to the dataset's."""

from collections.abc import Mapping

from db.data.datasets import Dataset
from db.data.intents import all_intents
from db.models import outside
from db.models.runs import Run
from db.queries.coverage import coverage_of
from gisnn.errors import InputError
from gisnn.formats.values import folded

_LEAST_SAMPLES, _LEAST_SHARE = 5, 0.6


def map_names(dataset: Dataset, run: Run, mapping: Mapping[str, str]) -> None:
    """Has each of these names mean that intent, in this run alone. See `db.models.outside.map_names`."""
    require_outside(run)
    outside.map_names(dataset, run, mapping)


def require_outside(run: Run) -> None:
    if not run.about.outside:
        raise InputError("Run {run} is not an outside model.", run=run.id)


def suggestions(dataset: Dataset, run: Run) -> dict[str, str]:
    """Gives the likely intent of each unknown name that has one.

    That is the one that is spelled alike, or else the label of most samples that got the name. No test label is read.
    """
    offered = [intent.name for intent in all_intents(dataset) if not intent.archived]
    found = {}
    for one in coverage_of(dataset, run).unknown:
        alike = [intent for intent in offered if _letters(intent) == _letters(one.name)]
        label, size = max(one.labels.items(), key=lambda pair: pair[1], default=("", 0))
        if len(alike) == 1:
            found[one.name] = alike[0]
        elif label in offered and size >= max(_LEAST_SAMPLES, _LEAST_SHARE * sum(one.labels.values())):
            found[one.name] = label
    return found


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, folded(name)))
