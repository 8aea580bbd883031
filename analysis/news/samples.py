"""Holds what is known of the new samples and of the earlier ones, as arrays."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from gisnn.data.corpus import NO_LABEL, Corpus, corpus_keys
from gisnn.spans import Spans
from gisnn.text.keys import Bools, Ints

UNKNOWN = NO_LABEL

UNSURE = 0.8
"""An answer with this confidence or less counts as one of low confidence."""


@dataclass(frozen=True)
class Answers:
    """Answers are one run's. Each array has an item for each sample, which may be UNKNOWN."""

    learned: Bools  # whether the run was, or may have been, trained on it
    predicted: Ints
    predicted_shift: Ints  # 1 or 0
    unsure: Ints  # 1 or 0


@dataclass(frozen=True)
class Samples(Answers):
    """Samples are the new ones and the earlier ones together."""

    texts: Sequence[str]
    new: Bools
    origin: Ints  # the import
    dialogue: Ints
    content: Ints  # the same for dialogues with the same words
    caller: Ints
    split: Ints
    follows: Bools  # whether a user turn comes before it
    label: Ints
    shift: Ints  # 1 if its label is not that of the user turn before, and 0 if it is
    spans: Mapping[int, Spans]  # of new samples, by place

    @classmethod
    def of(
        cls,
        corpus: Corpus,
        rows: Ints,
        *,
        new: Bools,
        origin: Ints,
        caller: Ints | None = None,
        answers: Answers | None = None,
        spans: Mapping[int, Spans] | None = None,
    ) -> Self:
        """Takes the samples at these rows, for which the other arguments have their items.

        `spans` are predicted ones, by place in `rows`. The corpus's own take their place.
        """
        unknown, label, previous = np.full(len(rows), UNKNOWN), corpus.label[rows], corpus.previous[rows]
        before = np.where(previous < 0, NO_LABEL, corpus.label[previous])
        marked = {at: corpus.spans[row] for at, row in enumerate(rows.tolist()) if row in corpus.spans}
        return cls(
            **vars(answers or Answers(np.zeros(len(rows), bool), unknown, unknown, unknown)),
            texts=corpus.texts_at(rows),
            new=new,
            origin=origin,
            dialogue=corpus.dialogue[rows],
            content=corpus_keys(corpus)[corpus.dialogue[rows]],
            caller=unknown if caller is None else caller,
            split=corpus.split[rows],
            follows=previous >= 0,
            label=label,
            shift=np.where((label == NO_LABEL) | (before == NO_LABEL), UNKNOWN, label != before),
            spans={at: own for at, own in {**(spans or {}), **marked}.items() if new[at]},
        )
