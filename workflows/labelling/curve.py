"""Measures the learning curve: the quick linear model's accuracy as the training labels are halved repeatedly."""

from dataclasses import replace

import numpy as np

from db.data.datasets import Dataset
from db.data.dialogues import snapshot
from db.data.lexicons import read_lexicons
from db.labelling.settings import Curve, save_curve
from db.models.runs import active_run
from gisnn.data.corpus import NO_LABEL, TEST, TRAIN, VAL, Corpus
from gisnn.dialogue import SPLITS
from gisnn.errors import InputError
from gisnn.messages import Message
from gisnn.pretrained import Pretrained
from gisnn.progress import Progress, portion, silent
from gisnn.recipes import RECIPES
from gisnn.text.keys import Ints
from workflows.encoders.keeping import pin_of_run, stored_encoder, with_kept_vectors
from workflows.models.runs import device_setting

DRAWS = 3
_HALVINGS = 5
_FEWEST = 10  # labels to train on, and to judge by


def learning_curve(dataset: Dataset, *, progress: Progress = silent) -> Curve:
    """Measures and stores the curve. It uses the test split or, if that has too few labels, the validation split.

    Where the active run has an encoder, the linear model has it too, frozen.
    """
    taken, lexicons, pin = snapshot(dataset), read_lexicons(dataset), pin_of_run(active_run(dataset))
    corpus = taken.corpus
    taught = corpus.labelled(TRAIN)
    split = next((split for split in (TEST, VAL) if len(corpus.labelled(split)) >= _FEWEST), None)
    if split is None or len(taught) < 2 * _FEWEST or len(np.unique(corpus.label[taught])) < 2:
        raise InputError(
            "A learning curve needs {fewest} labels of two intents or more in the training split, and {tested} in "
            "the test split. Label more samples.",
            fewest=2 * _FEWEST,
            tested=_FEWEST,
        )
    judged, encoder = corpus.labelled(split), None
    if pin:
        stored, encoding = stored_encoder(dataset.store, pin), portion(progress, 0, 0.1)
        encoder = with_kept_vectors(dataset, stored, taken, device=device_setting(), progress=encoding)[0]
        progress = portion(progress, 0.1, 1)
    sizes = [size for halvings in range(_HALVINGS, -1, -1) if (size := len(taught) >> halvings) >= _FEWEST]
    draws = [_shuffled(corpus, taught, seed) for seed in range(DRAWS)]
    accuracies = []
    for at, size in enumerate(sizes):
        scores = []
        for order in draws[: 1 if size == len(taught) else DRAWS]:
            progress(at / len(sizes), Message("Training on {size:,} labels", size=size))
            scores.append(_accuracy(corpus, order[:size], judged, lexicons, encoder))
        accuracies.append(scores)
    progress(1, Message("Saving"))
    save_curve(dataset, curve := Curve(SPLITS[split], len(judged), sizes, accuracies, pin.name if pin else None))
    return curve


def last_doubling(curve: Curve) -> tuple[float, float]:
    """Gives the accuracy that the last doubling of the labels bought, and one standard error of an accuracy."""
    half, whole = (float(np.mean(scores)) for scores in curve.accuracies[-2:])
    return whole - half, (whole * (1 - whole) / curve.judged_on) ** 0.5


def _shuffled(corpus: Corpus, rows: Ints, seed: int) -> Ints:
    """Shuffles the rows by whole dialogues, which is how data grows."""
    places = np.random.default_rng(seed).permutation(corpus.dialogue[-1] + 1)
    return rows[np.argsort(places[corpus.dialogue[rows]], kind="stable")]


def _accuracy(
    corpus: Corpus, taught: Ints, judged: Ints, lexicons: dict[str, list[str]], encoder: Pretrained | None
) -> float:
    from gisnn.training import train

    if len(np.unique(corpus.label[taught])) < 2:
        return float(np.mean(corpus.label[judged] == corpus.label[taught[0]]))
    label = np.full_like(corpus.label, NO_LABEL)
    label[taught] = corpus.label[taught]
    part = replace(corpus, label=label).select(np.isin(corpus.dialogue, corpus.dialogue[taught]))
    model = train(part, RECIPES["linear"], device="cpu", lexicons=lexicons, encoder=encoder)
    answers = np.array(model.intents, object)[model.score(corpus, judged).probabilities.argmax(1)]
    return float(np.mean(answers == np.array(corpus.intents, object)[corpus.label[judged]]))
