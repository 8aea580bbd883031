"""Trains the n-gram model with and without a change, fold by fold, and says which answers the change put right.

A fold holds a fifth of the dialogues of the training split and a fifth of those of the validation split. A change is
worked out anew for each fold, from the labels outside it, so no label judges a change that it helped to choose.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import combinations

import numpy as np
from scipy import sparse

from gisnn.data.corpus import NO_LABEL, TEST, TRAIN, VAL, Corpus
from gisnn.linear.features import Features, sources
from gisnn.linear.fitting import fit
from gisnn.linear.folds import FOLDS, deal_folds
from gisnn.text.keys import Bools, Floats, Ints

ALL = -1
"""Stands for a fold where none is left out, as in the fix that is offered."""

_ALIKE = 0.2  # the cosine of two texts' n-grams
_REFITTED = 0.05  # of the largest, the loss on the changed samples from which an intent's machine is fitted again

Answers = tuple[Ints, Ints]
"""Answers are the intents that a fold's samples are given before a change, and after it."""


@dataclass
class Trials:
    """Trials hold a corpus without its test split, and the models that every trial starts from.

    An array of labels has an item for each row of the corpus, with NO_LABEL where nothing is to be learned.
    """

    corpus: Corpus
    lexicons: Mapping[str, Iterable[str]] = field(default_factory=dict)
    _scores: dict[int, Floats] = field(default_factory=dict, init=False)

    def __post_init__(self) -> None:
        assert not (self.corpus.split == TEST).any()

    @cached_property
    def fold(self) -> Ints:
        return deal_folds(self._whole)

    @cached_property
    def labelled(self) -> Bools:
        return self.corpus.target & (self.corpus.label != NO_LABEL)

    @cached_property
    def training(self) -> Bools:
        return self.labelled & (self.corpus.split == TRAIN)

    @cached_property
    def validation(self) -> Bools:
        return self.labelled & (self.corpus.split == VAL)

    @cached_property
    def unlabelled(self) -> Bools:
        """Marks the samples whose labels training would learn, if somebody gave them."""
        return self.corpus.target & ~self.labelled & (self.corpus.split == TRAIN)

    @cached_property
    def folds(self) -> list[int]:
        """Gives the folds that have labels to judge by, and leave two intents to learn."""
        return [own for own in range(FOLDS) if len(self.judges(own)) and _is_learnable(self.taught(own))]

    @cached_property
    def out_of_fold(self) -> Floats:
        """Gives scores [rows, intents] from the model that never saw each row's fold."""
        found = np.zeros((len(self.fold), len(self.corpus.intents)), np.float32)
        for own in self.folds:
            found[self.fold == own] = self.before(own)[self.fold == own]
        return found

    @cached_property
    def judged(self) -> Bools:
        return self.labelled & np.isin(self.fold, self.folds)

    @cached_property
    def with_validation(self) -> Ints:
        """Gives each row's intent by a model that has learned the validation split too. It judges no trial."""
        return self.scores(self.only(self.labelled)).argmax(1)

    def judges(self, fold: int) -> Ints:
        return np.flatnonzero(self.labelled & (self.fold == fold))

    def outside(self, fold: int) -> Bools:
        return self.fold != fold

    def only(self, kept: Bools) -> Ints:
        return np.where(kept, self.corpus.label, NO_LABEL)

    def taught(self, fold: int) -> Ints:
        return self.only(self.training & self.outside(fold))

    def before(self, fold: int) -> Floats:
        """Gives scores [rows, intents] from the model that has learned today's training labels outside the fold."""
        if fold not in self._scores:
            self._scores[fold] = self.scores(self.taught(fold))
        return self._scores[fold]

    def inner(self, fold: int) -> Floats:
        """Gives scores like `out_of_fold` for the rows outside the fold, from models that never saw the fold either."""
        return self._inner[fold]

    def resembling(self, rows: Ints, among: Bools) -> Bools:
        """Marks those rows `among` whose words are like those of any of `rows` in another dialogue."""
        bags, text, dialogue = self._features.bags, self.corpus.text, self.corpus.dialogue
        asked, found = np.flatnonzero(among), np.zeros(len(among), bool)
        likeness = (bags[text[asked]] @ bags[text[rows]].T).tocoo()
        near = (likeness.data >= _ALIKE) & (dialogue[asked[likeness.row]] != dialogue[rows[likeness.col]])
        found[asked[likeness.row[near]]] = True
        return found

    def scores(self, label: Ints, intents: int | None = None) -> Floats:
        """Fits a model to these labels, and gives its scores [rows, intents]."""
        return self._fitted(self._matrix, self._features.bags, label, intents or len(self.corpus.intents))

    def with_lists(self, fold: int, lexicons: Mapping[str, Iterable[str]]) -> Answers:
        features, judges = Features.of(self._whole, lexicons), self.judges(fold)
        matrix = features.matrix(np.arange(len(self.fold)))
        after = self._fitted(matrix, features.bags, self.taught(fold), len(self.corpus.intents))
        return self.before(fold)[judges].argmax(1), after[judges].argmax(1)

    def with_labels(self, fold: int, label: Ints) -> Answers:
        """Tries these labels in place of `taught(fold)`."""
        before, judges = self.before(fold), self.judges(fold)
        return before[judges].argmax(1), self.rescored(before, self.taught(fold), label)[judges].argmax(1)

    def rescored(self, scores: Floats, was: Ints, label: Ints) -> Floats:
        """Gives the scores after the labels have changed. It fits only the machines on which the changes bear."""
        changed, size = np.flatnonzero(label != was), scores.shape[1]
        if not len(changed):
            return scores
        loss = np.zeros(size)
        for side in (was, label):
            rows = changed[side[changed] != NO_LABEL]
            signs = np.where(np.arange(size) == side[rows, None], 1, -1)
            loss += (np.maximum(1 - signs * scores[rows], 0) ** 2).sum(0)
        touched = np.flatnonzero((loss >= _REFITTED * loss.max()) & np.isin(np.arange(size), label))
        if not 2 <= len(touched) < len(np.unique(label[label != NO_LABEL])) - 1:
            return self.scores(label)
        place = np.where(np.isin(label, touched), np.searchsorted(touched, label), len(touched))
        after = np.where(np.isin(np.arange(size), label), scores, scores.min())
        after[:, touched] = self.scores(np.where(label == NO_LABEL, NO_LABEL, place), len(touched) + 1)[:, :-1]
        return after

    def changes(self, trial: Callable[[int], Answers], label: Ints | None = None) -> tuple[Ints, Bools]:
        """Runs a trial on every fold, and judges it by these labels or by today's.

        It gives each row 1 if its answer was put right and -1 if it was put wrong, and marks those that began wrong.
        """
        label, right = self.corpus.label if label is None else label, np.ones((2, len(self.fold)), np.int64)
        for own in self.folds:
            right[:, self.judges(own)] = np.array(trial(own)) == label[self.judges(own)]
        return right[1] - right[0], right[0] == 0

    @cached_property
    def _whole(self) -> Corpus:
        """Has every row in the training split, so that a borrowed validation sample's n-grams can be learned."""
        return replace(self.corpus, split=np.full_like(self.corpus.split, TRAIN))

    @cached_property
    def _features(self) -> Features:
        return Features.of(self._whole, self.lexicons)

    @cached_property
    def _matrix(self) -> sparse.csr_matrix:
        return self._features.matrix(np.arange(len(self.fold)))

    @cached_property
    def _sources(self) -> list[sparse.csr_matrix]:
        return sources(self.corpus, np.arange(len(self.fold)))

    @cached_property
    def _inner(self) -> Floats:
        found = np.zeros((FOLDS, *self.out_of_fold.shape), np.float32)
        for pair in combinations(range(FOLDS), 2):
            scores = self.scores(self.only(self.training & ~np.isin(self.fold, pair)))
            for own, other in (pair, pair[::-1]):
                found[own, self.fold == other] = scores[self.fold == other]
        return found

    def _fitted(self, matrix: sparse.csr_matrix, bags: sparse.csr_matrix, label: Ints, intents: int) -> Floats:
        rows = np.flatnonzero(label != NO_LABEL)
        if not _is_learnable(label):
            return np.tile(np.isin(np.arange(intents), label).astype(np.float32), (len(label), 1))
        return fit(matrix[rows], label[rows], intents).paths(bags, self._sources).sum(-1)


def _is_learnable(label: Ints) -> bool:
    return len(np.unique(label[label != NO_LABEL])) > 1


def margins(scores: Floats) -> Floats:
    """Gives how far each row's best score is ahead of its next."""
    best = np.partition(scores, -2, 1)
    return best[:, -1] - best[:, -2]
