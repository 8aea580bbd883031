"""Counts the labels that the default queue and random order need to come within one point of full-data accuracy.

    python -m benchmarks.labelling_savings CCKS2018 ["NLPCC 2018" …] [--encoder NAME_OR_FOLDER] [--splits N]

A corpus's own labels stand in for the annotator. The model is `linear`, trained again after every batch of labels.
With an encoder, the model of both orders has its frozen vectors, and so has the queue. Each text is encoded once.
"""

import argparse
from dataclasses import replace
from functools import cache

import numpy as np
import torch
from sklearn.isotonic import IsotonicRegression

from analysis.labelling.informative import CANDIDATES, informative
from benchmarks.common import corpus_named
from commands.printing import print_table, remark
from db.labelling.reservations import SIZE
from gisnn.data.corpus import TEST, TRAIN, VAL, Corpus
from gisnn.pretrained import Pretrained, open_encoder
from gisnn.progress import silent
from gisnn.recipes import RECIPES
from gisnn.text.keys import Floats, Ints
from gisnn.training.data import prepare
from gisnn.training.default import train_linear
from gisnn.training.encoders import with_frozen

SPLITS, DRAWS, POINT = 5, 2, 0.01
_QUEUE_SHARE, _QUEUE_SHARE_WITH_ENCODER = 0.45, 0.35  # of the training split, where the queue's simulation stops
_RANDOM_SIZES = 16


class Simulation:
    """This is one 7:1:2 split by dialogue. Both orders get the validation labels, which only calibrate."""

    def __init__(self, whole: Corpus, seed: int, encoder: Pretrained | None = None) -> None:
        dialogues = whole.dialogue[-1] + 1
        places = np.argsort(np.random.default_rng(seed).permutation(dialogues))
        split = np.digitize(places * 10, [7 * dialogues, 8 * dialogues])[whole.dialogue]
        self.corpus = replace(whole, split=split, spans={})  # The linear model has no slots.
        visible = self.corpus.split != TEST
        self.prepared = prepare(self.corpus.select(visible), RECIPES["linear"], {}, torch.device("cpu"), seed)
        self.encoder = encoder
        if encoder:
            self.prepared = with_frozen(self.prepared, encoder, silent)
        self.parts = [self.corpus.labelled(split) for split in (TRAIN, VAL, TEST)]
        assert len(self.prepared.rows) == len(self.parts[TRAIN])
        self.pool, self.rng = len(self.parts[TRAIN]), np.random.default_rng(seed)
        self.encode = cache(self.prepared.untrained().encode)  # the vocabulary does not depend on the labels

    def trained_on(self, taught: Ints) -> tuple[Floats, list[float]]:
        """Gives the confidence on each training sample, and the validation and test accuracy."""
        rows, corpus = self.prepared.rows[taught], self.prepared.corpus
        seen = np.unique(corpus.label[rows])
        label = np.where(np.isin(corpus.label, seen), np.searchsorted(seen, corpus.label), -1)
        corpus = replace(corpus, label=label, intents=[corpus.intents[at] for at in seen])
        model = train_linear(
            replace(self.prepared, corpus=corpus, rows=rows, all_rows=rows, held_out=corpus.labelled(VAL))
        )
        model.encode = lambda texts: self.encode(tuple(texts))  # type: ignore[method-assign]
        pool, *judged = (model.score(self.corpus, part).probabilities for part in self.parts)
        answers = np.array([self.corpus.intents.index(intent) for intent in model.intents])
        right = [
            answers[p.argmax(1)] == self.corpus.label[part] for p, part in zip(judged, self.parts[1:], strict=True)
        ]
        return pool.max(1), [float(part.mean()) for part in right]

    def by_queue(self) -> list[list[float]]:
        """Gives (labels, validation accuracy, test accuracy) after each batch."""
        texts = [self.corpus.texts[place] for place in self.corpus.text[self.parts[TRAIN]]]
        vectors = self.encoder.vectors(texts).astype(np.float32) if self.encoder else None
        left, taught, confidence, curve = self.rng.permutation(self.pool), np.zeros(0, np.int64), None, []
        while len(taught) < (_QUEUE_SHARE_WITH_ENCODER if self.encoder else _QUEUE_SHARE) * self.pool:
            offered = (left if confidence is None else left[np.argsort(confidence[left], kind="stable")])[:CANDIDATES]
            sure = [None] * len(offered) if confidence is None else confidence[offered].tolist()
            picks = informative(
                sure, [texts[at] for at in offered], SIZE, None if vectors is None else vectors[offered]
            )
            taught = np.append(taught, offered[picks])
            left = left[~np.isin(left, taught)]
            confidence, accuracies = self.trained_on(taught)
            curve.append([len(taught), *accuracies])
        return curve

    def by_chance(self) -> list[list[float]]:
        order, sizes = self.rng.permutation(self.pool), np.arange(1, _RANDOM_SIZES) * self.pool // _RANDOM_SIZES
        return [[int(size), *self.trained_on(order[:size])[1]] for size in sizes]


def labels_needed(curves: list[list[list[float]]], column: int, goal: float) -> float | None:
    """Finds where the mean curve reaches `goal`. It is made monotone first, so that no lucky point counts."""
    mean = np.mean([curve[: min(map(len, curves))] for curve in curves], 0)
    accuracy = IsotonicRegression().fit_transform(mean[:, 0], mean[:, column])
    if accuracy[-1] < goal:
        return None
    around = slice(max((at := int(np.argmax(accuracy >= goal))) - 1, 0), at + 1)
    return float(np.interp(goal, accuracy[around], mean[around, 0]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="*", default=["CCKS2018", "NLPCC 2018"])
    parser.add_argument("--encoder", metavar="NAME_OR_FOLDER")
    parser.add_argument("--splits", type=int, default=SPLITS)
    given, rows = parser.parse_args(), []
    encoder = open_encoder(given.encoder) if given.encoder else None
    for name in given.corpora:
        full, queue, chance = [], [], []
        for seed in range(given.splits):
            remark(f"{name}, split {seed}")
            simulation = Simulation(corpus_named(name), seed, encoder)
            full.append(whole := [simulation.pool, *simulation.trained_on(np.arange(simulation.pool))[1]])
            queue.append(simulation.by_queue())
            chance += [[*simulation.by_chance(), whole] for _ in range(DRAWS)]
        for column, split in ((1, "validation"), (2, "test")):
            accuracy = float(np.mean(full, 0)[column])
            by_chance, by_queue = (labels_needed(curves, column, accuracy - POINT) for curves in (chance, queue))
            ratio = by_queue / by_chance if by_queue and by_chance else None
            rows.append([name, split, accuracy, by_chance and round(by_chance), by_queue and round(by_queue), ratio])
    print_table(["corpus", "judged on", "full data", "random order", "default queue", "ratio"], rows)


if __name__ == "__main__":
    main()
