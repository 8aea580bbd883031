"""Scores a run's spans against today's, so that the scores follow a correction at once."""

from dataclasses import dataclass
from typing import Any

from analysis.scores.confusion import Estimate, Retrieval, retrieval, share
from db.data.datasets import Dataset
from db.models.runs import Run
from db.queries.filtering import Filter
from db.queries.slot_counts import SlotCounts, slot_counts

_TEST = Filter(splits=("test",))


@dataclass(frozen=True)
class SlotScores:
    """SlotScores count a span as right if its start, end and slot are. Its `value` plays no part."""

    counts: SlotCounts
    whole: Retrieval  # micro-averaged
    by_slot: dict[str, Retrieval]  # the lowest F1 first
    frame_accuracy: Estimate | None  # the share of samples whose intent and spans are all right

    def as_json(self) -> dict[str, Any]:
        """Gives the keys that `gisnn evaluate --json` has for a run with slots."""
        return {f"slot_{name}": value for name, value in self.whole.as_json().items()} | {
            "slot_samples": self.counts.samples,
            "frame_accuracy": self.frame_accuracy and self.frame_accuracy.value,
            "by_slot": {slot: one.as_json() for slot, one in self.by_slot.items()},
        }


def slot_scores_of(dataset: Dataset, run: Run, filter: Filter = _TEST) -> SlotScores | None:
    """Gives None for a run without slots, and where the filter has no annotated sample outside the training split."""
    if not run.capabilities.slots or not (found := slot_counts(dataset, run, filter)).samples:
        return None
    by_slot = {slot: retrieval(one.labelled, one.predicted, one.hits) for slot, one in found.by_slot.items()}
    return SlotScores(
        found,
        retrieval(found.whole.labelled, found.whole.predicted, found.whole.hits),
        dict(sorted(by_slot.items(), key=lambda pair: pair[1].rank)),
        share(found.frames - found.wrong_frames, found.frames),
    )
