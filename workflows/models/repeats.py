"""Says how much of a run's test score comes from dialogues that it saw in training."""

from dataclasses import dataclass

import numpy as np

from analysis.scores.metrics import metrics
from db.data.datasets import Dataset
from db.models.runs import Run
from db.queries.repeats import answers_if_repeated
from drawing.language import _, ngettext


@dataclass(frozen=True)
class Repeats:
    """Counts the test dialogues that repeat training ones, and scores the run on the other test samples."""

    dialogues: int
    samples: int  # labelled ones, in those dialogues
    n: int  # the other samples
    accuracy: float | None  # None where there are no others
    macro_f1: float | None

    def sentence(self) -> str:
        """Gives the remark that goes beside a test score, in the reader's language."""
        if self.accuracy is None:
            return _("Every test dialogue repeats one that the model was trained on, so its score proves nothing.")
        return ngettext(
            "{count:,} test dialogue repeats one that the model was trained on. Without it, accuracy is "
            "{accuracy:.3f} on {others:,} samples.",
            "{count:,} test dialogues repeat ones that the model was trained on. Without them, accuracy is "
            "{accuracy:.3f} on {others:,} samples.",
            self.dialogues,
            accuracy=self.accuracy,
            others=self.n,
        )


def repeats_of(dataset: Dataset, run: Run) -> Repeats | None:
    """Gives None where no labelled test dialogue repeats a training one."""
    if not (found := answers_if_repeated(dataset, run)):
        return None
    counts, others = (len(np.unique(found.dialogues[found.repeated])), int(found.repeated.sum())), ~found.repeated
    if not others.any():
        return Repeats(*counts, 0, None, None)
    width = int(found.predicted.max()) + 1
    pairs, sizes = np.unique(found.labels[others] * width + found.predicted[others], return_counts=True)
    scores = metrics((pairs // width).tolist(), (pairs % width).tolist(), [0.0] * len(pairs), sizes.tolist())
    return Repeats(*counts, scores.n, scores.accuracy, scores.macro_f1)
