"""Puts runs side by side.

A run of ours has figures here only if they are of all the test samples. An outside model may never answer them all, so
it has those of the samples that it answers, and says how many it lacks.
"""

from dataclasses import dataclass

from analysis.scores.metrics import Metrics
from db.data.datasets import Dataset
from db.models.runs import Run, changed_since
from db.queries.counts import labelled_in
from workflows.models.repeats import Repeats, repeats_of
from workflows.models.scoring import is_measured, scores_of
from workflows.models.slot_scores import SlotScores, slot_scores_of


@dataclass(frozen=True)
class Standing:
    run: Run
    outdated: bool  # it has yet to score some of today's test samples, and so has no scores
    scores: Metrics | None  # by today's labels
    imported: Metrics | None  # by the imported ones
    repeats: Repeats | None  # the test dialogues that it has seen in training, and its scores without them
    measured: bool  # whether its attention and gate were measured on today's test labels and topics
    changed: int | None  # labels since its training; None for an imported model
    slots: SlotScores | None = None
    unanswered: int = 0  # labelled test samples that its scores leave out, since it has no answer for them


def standing_of(dataset: Dataset, run: Run) -> Standing:
    scores = scores_of(dataset, run)
    changed = None if run.about.imported else len(changed_since(dataset, run))
    unanswered = labelled_in(dataset, "test") - (scores.n if scores else 0)
    if not run.about.outside and run.capabilities.callable and (run.merged_since_scoring or unanswered):
        return Standing(run, True, None, None, None, False, changed)
    imported, repeats = scores_of(dataset, run, imported=True), repeats_of(dataset, run)
    measured, slots = is_measured(dataset, run), slot_scores_of(dataset, run)
    return Standing(run, False, scores, imported, repeats, measured, changed, slots, unanswered)
