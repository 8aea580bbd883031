"""Recommends a rejection threshold from the validation split, and saves one with a run."""

from db.data.datasets import Dataset
from db.models.predictions import note
from db.models.runs import Run
from db.queries.counts import ErrorCount, by_confidence
from db.queries.filtering import Filter
from gisnn.errors import InputError
from gisnn.messages import Message
from gisnn.results import checked_threshold

AIMS = (0.95, 0.99)
LEAST_ANSWERED = 50  # validation samples, below which an accuracy says too little
_STEPS = 100


def advice(dataset: Dataset, run: Run, aim: float | None = None) -> tuple[float | None, Message]:
    """Gives the lowest threshold that brings validation accuracy up to `aim`, if there is one, and a sentence on it.

    The aim is by default the first of `AIMS` that the run misses.
    """
    _require_confidence(run)
    bins = by_confidence(dataset, run, Filter(splits=("val",)), _STEPS)
    kept = [sum((size for at, (size, _) in bins.items() if at >= low), ErrorCount()) for low in range(_STEPS)]
    if (whole := kept[0]).samples < LEAST_ANSWERED:
        return None, Message(
            "Recommending a threshold takes {least} labelled validation samples, and there are {count:,}.",
            least=LEAST_ANSWERED,
            count=whole.samples,
        )
    aim = aim or next((one for one in AIMS if _accuracy(whole) < one), AIMS[-1])
    low = next((low for low, one in enumerate(kept) if one.samples >= LEAST_ANSWERED and _accuracy(one) >= aim), None)
    if low is None:
        return None, Message("No threshold brings accuracy on validation up to {aim:g}%.", aim=100 * aim)
    if low == 0:
        return None, Message("Accuracy on validation reaches {aim:g}% with no threshold.", aim=100 * aim)
    return low / _STEPS, Message(
        "Rejecting answers under {threshold:g} keeps {answered:.0%} of the {count:,} validation samples, and raises "
        "accuracy from {before:.1%} to {after:.1%}.",
        threshold=low / _STEPS,
        answered=kept[low].samples / whole.samples,
        count=whole.samples,
        before=_accuracy(whole),
        after=_accuracy(kept[low]),
    )


def save_threshold(dataset: Dataset, run: Run, threshold: float | None) -> None:
    """Saves the threshold with the run, or with None removes it."""
    _require_confidence(run)
    note(dataset, run, threshold=checked_threshold(threshold), kept=True)


def _accuracy(counted: ErrorCount) -> float:
    return (counted.samples - counted.wrong) / counted.samples


def _require_confidence(run: Run) -> None:
    if not run.capabilities.confidence:
        raise InputError("Run {run} does not say how sure it is, so it cannot have a threshold.", run=run.id)
