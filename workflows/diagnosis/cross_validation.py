"""Cross-validates with networks: trains a small Gated-ISNN without each fold of the dialogues, and asks it.

A fold network is the default model's, without what serves only its slots, attention and gate. Like that one it
answers together with the linear model, which is cross-validated apart so that it can follow each correction.
It has nothing to choose by validation, so that split is dealt into the folds too. The test split never is.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy.special import softmax

from gisnn.data.corpus import TEST, TRAIN, Corpus
from gisnn.linear.folds import FOLDS, OutOfFold, deal_folds, fitted_mix
from gisnn.messages import Message
from gisnn.progress import Progress
from gisnn.text.keys import Bools, Floats
from workflows.processes import Task

Lists = Mapping[str, Iterable[str]]

_USUAL_MIX = (1.7, 1.7, 0.5)
_LEAST = 1e-4  # a network's probability counts as at least this


@dataclass(frozen=True)
class Answers:
    """Answers are out-of-fold probabilities [samples, intents], with each sample's history and without it."""

    with_history: Floats
    alone: Floats
    refined: bool  # whether the fold networks have a part in them, beside the linear models


def fold_tasks(corpus: Corpus, seed: int, lexicons: Lists | None = None, device: str | None = None) -> list[Task]:
    """Gives a task for each fold. Its result has probabilities [2, samples, intents], with the history and without.

    They are zero for the samples that it learned from, so `network_scores` takes the sum of the results.
    """
    rng = np.random.default_rng(seed)
    corpus = replace(corpus, spans={}, split=np.where(corpus.split == TEST, TEST, TRAIN))
    fold = deal_folds(corpus, int(rng.integers(2**31)))
    return [
        Task(
            Message("Fold {turn} of {rounds}", turn=at + 1, rounds=FOLDS),
            partial(_answer, corpus, fold == at, int(rng.integers(2**31)), dict(lexicons or {}), device),
        )
        for at in range(FOLDS)
    ]


def network_scores(summed: Floats) -> Floats:
    """Gives the logarithms of the networks' mean probabilities, or NaN for a sample that none could judge."""
    models = summed.sum(-1, keepdims=True)
    return np.log(summed / np.where(models > 0, models, np.nan) + _LEAST).astype(np.float32)


def joint_answers(linear: OutOfFold, networks: Floats | None) -> Answers:
    """Weighs the linear models with the `network_scores`. A sample without those keeps the linear models' answer."""
    if networks is None:
        return Answers(linear.with_history, linear.alone, refined=False)
    judged = ~np.isnan(networks[0, :, 0])
    together, alone = (
        np.dstack([linear.paths * np.array([1, history], np.float32), np.nan_to_num(scores)])
        for history, scores in zip((1, 0), networks, strict=True)
    )
    known = judged & linear.calibrating
    mix = fitted_mix(together[known], linear.label[linear.rows[known]], _USUAL_MIX)
    return Answers(
        np.where(judged[:, None], softmax(together @ mix, 1), linear.with_history),
        np.where(judged[:, None], softmax(alone @ mix, 1), linear.alone),
        refined=True,
    )


def _answer(corpus: Corpus, held: Bools, seed: int, lists: Lists, device: str | None, *, progress: Progress) -> Floats:
    from workflows.diagnosis.fold_network import train_fold_network

    rows, part = np.flatnonzero(corpus.target), replace(corpus, split=np.where(held, TEST, corpus.split))
    answers = np.zeros((2, len(rows), len(corpus.intents)), np.float32)
    if len(np.unique(part.label[part.labelled(TRAIN)])) < 2:
        return answers
    model = train_fold_network(part, lists, seed=seed, device=device, progress=progress)
    known, unseen = [corpus.intents.index(name) for name in model.intents], part.split[rows] != TRAIN
    scores = model.score(corpus, rows[unseen], alone=True, spans=False)
    answers[np.ix_([0, 1], unseen, known)] = [scores.probabilities, scores.alone]
    return answers
