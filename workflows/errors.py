"""Finds a run's errors and their kinds, and trains the other models that this takes."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from analysis.kinds import context_evidence
from db import runs, samples
from db.datasets import Dataset, read_lexicons
from db.dialogues import snapshot
from db.runs import Run
from db.samples import Sample
from gisnn.corpus import TEST, TRAIN
from gisnn.errors import InputError
from gisnn.progress import Progress, portion, silent
from gisnn.recipes import RECIPES, TABLE_4
from workflows.models import device_setting
from workflows.scoring import score_missing
from workflows.training import train_run

_FOLDS = 3


@dataclass(frozen=True)
class Error:
    sample: Sample
    models: dict[str, str]  # the answer of each Table 4 model that has been trained


def table_4_runs(dataset: Dataset, run: Run) -> dict[str, Run]:
    """For each of the four models that has one: `run` itself, or else the model's latest run."""
    latest = {other.model: other for other in [*reversed(runs.all_runs(dataset)), run]}
    return {name: latest[name] for name in TABLE_4 if name in latest}


def is_analysed(dataset: Dataset, run: Run) -> bool:
    compared = table_4_runs(dataset, run).values()
    complete = len(compared) == len(TABLE_4) and all(runs.unscored_after(dataset, one) is None for one in compared)
    return complete and run.about.get("folds_through") == run.turn_mark


def analyse(dataset: Dataset, run: Run, *, device: str | None = None, progress: Progress = silent) -> Run:
    """Trains what is lacking: folds for the training split, then the four models. Each is stored as it ends."""
    run = score_missing(dataset, run, device=device)
    compared = table_4_runs(dataset, run)
    steps: dict[str, Callable[..., object]] = {}
    if run.about.get("folds_through") != run.turn_mark:
        steps["Folds"] = partial(_judge_out_of_fold, dataset, run)
    for name in TABLE_4:
        if name in compared:
            score_missing(dataset, compared[name], device=device)
        else:
            steps[RECIPES[name].title] = partial(train_run, dataset, name, activate=False)
    for at, (title, step) in enumerate(steps.items()):
        step(device=device, progress=portion(progress, at / len(steps), (at + 1) / len(steps), title))
    return runs.chosen_run(dataset, run.id)


def with_models(dataset: Dataset, run: Run, found: list[Sample]) -> list[Error]:
    ids = [sample.turn_id for sample in found]
    answers = {name: samples.predicted_by(dataset, one, ids) for name, one in table_4_runs(dataset, run).items()}
    return [
        Error(sample, {name: said[sample.turn_id] for name, said in answers.items() if sample.turn_id in said})
        for sample in found
    ]


def _judge_out_of_fold(dataset: Dataset, run: Run, *, device: str | None, progress: Progress) -> None:
    """Asks default models, each trained without a third of the training split, about the third it never saw.

    Only the default model is trained to answer without a history. So for any other run, these also speak, by
    their mean, for the validation and test splits.
    """
    from gisnn.training import train

    taken, lists = snapshot(dataset), read_lexicons(dataset)
    corpus = taken.corpus
    fold = np.where(
        corpus.split == TRAIN,
        np.random.default_rng(0).permutation(corpus.dialogue[-1] + 1)[corpus.dialogue] % _FOLDS,
        -1,
    )
    rows = np.flatnonzero(corpus.target & ((fold >= 0) | (run.model != "default")))
    total = np.zeros((2, len(rows), len(corpus.intents)), np.float32)
    asked = np.zeros(len(rows))
    for at in range(_FOLDS):
        part = replace(corpus, split=np.where(fold == at, TEST, corpus.split))
        if len(np.unique(part.label[part.labelled(TRAIN)])) < 2:
            continue
        step = portion(progress, at / _FOLDS, (at + 1) / _FOLDS, f"{at + 1} of {_FOLDS}")
        model = train(part, RECIPES["default"], seed=at, device=device_setting(device), lexicons=lists, progress=step)
        unseen = np.flatnonzero(np.isin(fold[rows], (at, -1)))
        scores = model.score(corpus, rows[unseen], alone=True)
        cells = np.ix_(unseen, np.searchsorted(corpus.intents, model.intents))
        total[0][cells] += scores.probabilities
        total[1][cells] += scores.alone
        asked[unseen] += 1
    known = asked > 0
    if not known.any():
        raise InputError("There are too few labels in the training split to judge them. Label more samples.")
    evidence = context_evidence(*(total[:, known] / asked[known, None])) | {"turn_id": taken.turn_ids[rows[known]]}
    ids = dict(zip(corpus.label.tolist(), taken.intent_ids.tolist(), strict=True))
    intent_ids = [ids[place] for place in range(len(corpus.intents))]
    runs.update_predictions(dataset, run, evidence, intent_ids, folds_through=run.turn_mark)
