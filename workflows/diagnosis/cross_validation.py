"""Cross-validates: trains a default model without each fold of the training split, and asks it about that fold.

The models judge the validation and test splits too, by their mean, which is far steadier than any one model.
"""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from gisnn.data.corpus import TEST, TRAIN, Corpus
from gisnn.messages import Message
from gisnn.progress import Progress
from gisnn.recipes import RECIPES
from gisnn.text.corrections import Corrector
from gisnn.text.keys import Bools, Floats, Ints, spans
from workflows.processes import Task

FOLDS = 5
_RECIPE = RECIPES["default"]


@dataclass(frozen=True)
class Questions:
    """A Questions holds every sample of a corpus, and corrected texts for those that may have been misheard."""

    corpus: Corpus
    rows: Ints
    mended_owner: Ints  # places in `rows`
    mended_texts: list[str]

    def mended(self) -> tuple[Corpus, Ints]:
        """Gives a dialogue for each corrected text, and the rows at which they end. They have no spans."""
        corpus, rows = self.corpus, self.rows[self.mended_owner]
        sizes = np.minimum(corpus.position[rows], _RECIPE.history) + 1
        copied, ends = spans(rows - sizes + 1, sizes), np.cumsum(sizes) - 1
        text = corpus.text[copied]
        text[ends] = len(corpus.texts) + np.arange(len(rows))
        kept = {name: getattr(corpus, name)[copied] for name in ("system", "target", "label", "split")}
        position = spans(np.zeros_like(sizes), sizes)
        texts = corpus.texts + self.mended_texts
        return replace(corpus, texts=texts, text=text, position=position, spans={}, **kept), ends


@dataclass(frozen=True)
class Answers:
    """An Answers holds summed probabilities over `corpus.intents`. A row sums to the number of models asked."""

    with_history: Floats
    alone: Floats
    mended: Floats

    def __add__(self, other: "Answers") -> "Answers":
        return Answers(*(own + theirs for own, theirs in zip(vars(self).values(), vars(other).values(), strict=True)))

    @property
    def given(self) -> Bools:
        return self.with_history.sum(1) > 0

    def mean(self) -> "Answers":
        return Answers(*(part / np.maximum(part.sum(1, keepdims=True), 1) for part in vars(self).values()))


def questions_about(corpus: Corpus) -> Questions:
    rows = np.flatnonzero(corpus.target)
    corrector = Corrector(corpus.texts[text] for text in np.unique(corpus.text[corpus.split == TRAIN]))
    mends = {text: corrector.corrections(corpus.texts[text]) for text in np.unique(corpus.text[rows]).tolist()}
    listed = [mends[text] for text in corpus.text[rows].tolist()]
    owner = np.repeat(np.arange(len(rows)), [len(own) for own in listed])
    return Questions(corpus, rows, owner, [text for own in listed for text in own])


def fold_tasks(asked: Questions, rounds: int, seed: int, **options: Any) -> list[Task]:
    """Gives a task for each fold of each round. Each round draws its folds afresh. The options are those of `train`."""
    corpus, rng, tasks = asked.corpus, np.random.default_rng(seed), []
    for turn in range(rounds):
        fold = rng.permutation(corpus.dialogue[-1] + 1)[corpus.dialogue] % FOLDS
        for at in range(FOLDS):
            held = (fold == at) & (corpus.split == TRAIN)
            work = partial(_answer, asked, held, int(rng.integers(2**31)), options)
            title = Message("Fold {turn} of {rounds}", turn=turn * FOLDS + at + 1, rounds=rounds * FOLDS)
            tasks.append(Task(title, work))
    return tasks


def _answer(asked: Questions, held: Bools, seed: int, options: dict[str, Any], *, progress: Progress) -> Answers:
    from gisnn.training import train

    corpus, rows = asked.corpus, asked.rows
    sizes = (len(rows), len(rows), len(asked.mended_owner))
    answers = Answers(*(np.zeros((size, len(corpus.intents)), np.float32) for size in sizes))
    part = replace(corpus, split=np.where(held, TEST, corpus.split))  # training drops their spans with them
    if len(np.unique(part.label[part.labelled(TRAIN)])) < 2:
        return answers
    model = train(part, _RECIPE, seed=seed, progress=progress, **options)
    known, unseen = [corpus.intents.index(name) for name in model.intents], part.split[rows] != TRAIN
    scores = model.score(corpus, rows[unseen], alone=True, spans=False)
    answers.with_history[np.ix_(unseen, known)] = scores.probabilities
    answers.alone[np.ix_(unseen, known)] = scores.alone
    changed, ends = asked.mended()
    own = unseen[asked.mended_owner]
    answers.mended[np.ix_(own, known)] = model.score(changed, ends[own], spans=False).probabilities
    return answers
