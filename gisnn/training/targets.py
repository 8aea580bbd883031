"""What a network is taught: given labels and, for the default model, inferred ones."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from gisnn.data.corpus import NO_LABEL, TRAIN, Corpus
from gisnn.text.keys import Floats, Ints


@dataclass(frozen=True)
class Targets:
    """Row r of the corpus is taught the distribution `table[place[r]]`, with `weight[r]`."""

    table: Floats  # [distributions, intents]; the first are the intents themselves
    place: Ints  # NO_LABEL where nothing is known
    weight: Floats

    @classmethod
    def given(cls, corpus: Corpus) -> Self:
        place = np.where((corpus.split == TRAIN) & ~corpus.system, corpus.label, NO_LABEL)
        weight = ((place != NO_LABEL) & corpus.target).astype(np.float32)
        return cls(np.eye(len(corpus.intents), dtype=np.float32), place, weight)

    def of(self, rows: Ints) -> Floats:
        return self.table[self.place[rows]]

    def with_soft(self, rows: Ints, probabilities: Floats, weight: float) -> Self:
        place, weights = self.place.copy(), self.weight.copy()
        place[rows], weights[rows] = len(self.table) + np.arange(len(rows)), weight
        return replace(self, table=np.concatenate([self.table, probabilities]), place=place, weight=weights)


def unlabelled_turns(corpus: Corpus, targets: Targets, rng: np.random.Generator) -> Ints:
    """Training-split user turns worth an inferred label.

    They are the turns just before labelled samples, which tell the gate where shifts are, and as many others
    again, so that a large unlabelled pool neither drowns the labels nor slows training.
    """
    unknown = (corpus.split == TRAIN) & ~corpus.system & (targets.place == NO_LABEL)
    labelled = np.flatnonzero(targets.weight)
    before = corpus.previous[labelled]
    before = before[(before >= 0) & unknown[before]]
    others = np.setdiff1d(np.flatnonzero(unknown), before)
    return np.union1d(before, rng.permutation(others)[: len(labelled)])
