"""Stores a run's predictions, and reports how good they are."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import numpy as np

from analysis.kinds import context_evidence
from analysis.metrics import BINS, Metrics, auroc, metrics
from db import predictions, runs, tallies
from db.datasets import Dataset
from db.dialogues import Snapshot, snapshot
from db.predictions import Columns
from db.runs import Run
from gisnn.corpus import TEST, TRAIN
from gisnn.dialogue import Split
from gisnn.errors import InputError
from gisnn.progress import Progress, silent
from workflows.models import model_of

if TYPE_CHECKING:
    from gisnn.model import Model

GATE_BINS = 40
_TOGETHER = 65_536


def score_snapshot(model: "Model", taken: Snapshot, progress: Progress) -> Columns:
    """Predictions for every sample. Outside the training split they are also fair evidence for the kinds."""
    corpus = taken.corpus
    targets = np.flatnonzero(corpus.target)
    parts = []
    for start in range(0, max(len(targets), 1), _TOGETHER):
        progress(start / max(len(targets), 1), "Scoring")
        rows = targets[start : start + _TOGETHER]
        scores = model.score(corpus, rows, alone=True)
        assert scores.alone is not None
        unfair = (corpus.split[rows] == TRAIN) | (model.recipe.history == 0)
        evidence = context_evidence(scores.probabilities, scores.alone)
        parts.append(
            {
                "turn_id": taken.turn_ids[rows],
                "intent_id": scores.probabilities.argmax(1),
                "confidence": scores.probabilities.max(1),
                "gate": scores.gate,
                "shift": scores.shift,
            }
            | {name: np.where(unfair, -1 if "intent" in name else np.nan, v) for name, v in evidence.items()}
        )
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def gate_summary(model: "Model", taken: Snapshot, scored: Columns) -> dict[str, Any]:
    """The spread of gate values, and how well they tell shifts on the test split (0.5 is chance)."""
    from gisnn.shifts import shifts_at

    corpus, gate = taken.corpus, scored["gate"]
    if np.isnan(gate).all():
        return {}
    rows = corpus.labelled(TEST)
    rows = rows[corpus.previous[rows] >= 0][:_TOGETHER]
    shifted, inferred = shifts_at(model, corpus, rows)
    return {
        "gate_spread": np.histogram(gate[~np.isnan(gate)], GATE_BINS, (0, 1))[0].tolist(),
        "gate_auroc": auroc(shifted, -gate[np.searchsorted(np.flatnonzero(corpus.target), rows)]),
        "shifts_inferred": bool(2 * inferred.sum() > len(inferred)),
    }


def score_missing(dataset: Dataset, run: Run, *, device: str | None = None, progress: Progress = silent) -> Run:
    """Scores the samples added since the run was trained. Costs nothing when there are none.

    For a visitor who is no admin it leaves them to `workflows.tasks.keep_scored`.
    """
    after = predictions.unscored_after(dataset, run)
    if after is None or not dataset.store.may("admin"):
        return run
    model, taken = (
        model_of(dataset, run, device),
        snapshot(dataset, predictions.unscored_dialogues(dataset, run, after)),
    )
    scored = score_snapshot(model, taken, progress)
    predictions.add_predictions(dataset, run, scored, taken.action_mark)
    if "gate_spread" not in run.about:
        predictions.note(dataset, run, **gate_summary(model, taken, scored))
    return runs.chosen_run(dataset, run.id)


def scores_of(dataset: Dataset, run: Run, split: Split = "test", *, imported: bool = False) -> Metrics | None:
    """Against the current labels, or the `imported` ones. None where the split has no scored, labelled sample."""
    rows = tallies.answers(dataset, run, split, BINS, imported=imported)
    return metrics(*zip(*rows, strict=True)) if rows else None


def evaluation(dataset: Dataset, run: Run, split: Split = "test") -> dict[str, Any]:
    current, imported = scores_of(dataset, run, split), scores_of(dataset, run, split, imported=True)
    if current is None:
        raise InputError(f"The {split} split of {dataset.name!r} has no labelled sample. Label or import some.")
    return asdict(current) | {
        "against_imported": asdict(imported) if imported else None,
        "gate_auroc": run.about.get("gate_auroc"),
        "shifts_inferred": run.about.get("shifts_inferred"),
        "run": run.id,
        "model": run.model,
        "split": split,
    }
