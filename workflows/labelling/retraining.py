"""Retrains while people label, and measures what that gained."""

from dataclasses import dataclass

from analysis.scores.metrics import Metrics
from db.data.datasets import Dataset
from db.labelling import annotators
from db.labelling.settings import Settings
from db.models.runs import Run, previous_run
from db.workspace.jobs import OPEN, recent_jobs
from workflows import jobs
from workflows.models.scoring import scores_of

FIRST_MODEL = 20
"""Without a model the default queue is blind, so the first is trained after this many labels at most."""


@dataclass(frozen=True)
class Gain:
    scores: Metrics  # on the test split
    earlier: Run | None  # the run before it of the same model and encoder, if that has scored the same samples
    more_labels: int
    more_accuracy: float


def replaceable(run: Run | None) -> bool:
    """Says whether a new default model may take over unasked. It may not from a model that somebody chose.

    The new one has the same encoder. Without a GPU, fine-tuning takes too long to keep up with labelling.
    """
    if run and run.about.fine_tuned and run.about.device != "cuda":
        return False
    return run is None or (run.model == "default" and not run.about.imported and not run.about.teacher)


def retrain_if_due(dataset: Dataset, run: Run | None, settings: Settings) -> bool:
    """Starts a training if one is due, and says so. After one that failed or was cancelled, the count starts again."""
    if not settings.retrain_every or not replaceable(run):
        return False
    due = settings.retrain_every if run else min(settings.retrain_every, FIRST_MODEL)
    if annotators.taught_since(dataset, run, None) < due:
        return False
    last = next((job for job in recent_jobs(dataset) if job.task == "train"), None)
    if last and (last.status in OPEN or annotators.taught_since(dataset, run, last.created_at) < due):
        return False
    if not annotators.can_teach(dataset):
        return False
    jobs.start(dataset, "train", role="annotator", model="default", automatic=True)
    return True


def gain_of(dataset: Dataset, run: Run) -> Gain | None:
    """Compares the run with the previous one by today's labels. Gives None where the test split has no labels."""
    if not (scores := scores_of(dataset, run)):
        return None
    earlier = previous_run(dataset, run)
    if earlier and _kind(earlier) == _kind(run) and run.about.samples and earlier.about.samples:
        before = scores_of(dataset, earlier)
        if before and before.n == scores.n:
            return Gain(scores, earlier, run.about.samples - earlier.about.samples, scores.accuracy - before.accuracy)
    return Gain(scores, None, 0, 0)


def _kind(run: Run) -> tuple[str, str | None]:
    return run.model, run.encoder_title
