"""Chooses the samples that discovery compares, and counts how each distinct text among them is labelled."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from analysis.causes.words import commonest
from gisnn.data.corpus import NO_LABEL, TEST, Corpus
from gisnn.text.keys import Bools, Floats, Ints

MOST_UNLABELLED, MOST_LABELLED = 120_000, 20_000
"""Discovery reads the latest of the unlabelled samples, and about this many labelled ones from random dialogues."""

NEW, CATCH_ALL, KNOWN, HELD_OUT = range(4)
"""A sample is unlabelled, labelled with a catch-all, labelled with another intent, or an unlabelled test sample."""

_LEAST_OF_AN_INTENT = 20
_MARKS, _DIGIT, _NUMBER = re.compile(r"[\W_]+"), re.compile(r"\d"), re.compile(r"0{4,}")
_CATCH_ALL = re.compile(
    r"(amazon|default|nlu)?(others?|fallback|unknown|unk|none|no|misc|miscellaneous|catchall|oo[sd]|outof(scope|domain)"
    r"|offtopic|nomatch|unsupported|unrecogni[sz]ed|irrelevant)(intent)?"
    r"|(其他|其它|未知|兜底|拒识|无关|无|未识别|无法识别|域外)(意图|类|类别)?"
)


def is_catch_all(intent: str) -> bool:
    """Says whether an intent's name is one that is commonly given to whatever fits no other, such as OTHERS."""
    return bool(_CATCH_ALL.fullmatch(_MARKS.sub("", intent).lower()))


@dataclass(frozen=True)
class Samples:
    """Samples are those that discovery reads. Texts that differ only in case, punctuation or digits are one wording."""

    corpus: Corpus
    rows: Ints  # [samples] in the corpus, ascending
    status: Ints  # [samples] NEW, CATCH_ALL, KNOWN or HELD_OUT
    wording: Ints  # [samples] place in `wordings`
    wordings: list[str]  # those that only test samples have come last

    @classmethod
    def of(cls, corpus: Corpus) -> Self:
        """Leaves out labelled test samples, and texts with neither a letter nor a digit."""
        unlabelled = np.flatnonzero(corpus.target & (corpus.label == NO_LABEL))[-MOST_UNLABELLED:]
        rows = np.union1d(unlabelled, _some_labelled(corpus))
        used, text = np.unique(corpus.text[rows], return_inverse=True)
        worded = [_wording(corpus.texts[place]) for place in used.tolist()]
        spoken = np.array([bool(one) for one in worded], bool)[text]
        rows, text = rows[spoken], text[spoken]
        status = np.array([*(CATCH_ALL if is_catch_all(name) else KNOWN for name in corpus.intents), NEW])
        status = np.where(corpus.split[rows] == TEST, HELD_OUT, status[corpus.label[rows]])
        in_order = text[np.argsort(status == HELD_OUT, kind="stable")].tolist()
        places = {one: place for place, one in enumerate(dict.fromkeys(worded[at] for at in in_order))}
        wording = np.array([places[worded[at]] for at in text.tolist()], np.int64)
        return cls(corpus, rows, status, wording, list(places))

    @cached_property
    def dialogue(self) -> Ints:
        return self.corpus.dialogue[self.rows]

    @cached_property
    def compared(self) -> int:
        """Gives how many wordings there are outside the test split."""
        return int(self.wording[self.status != HELD_OUT].max(initial=-1)) + 1

    @cached_property
    def uses(self) -> Ints:
        """Gives [wordings, 3]: in how many dialogues each is NEW, CATCH_ALL and KNOWN."""
        cells = np.unique((self.dialogue * len(self.wordings) + self.wording) * 4 + self.status)
        size = len(self.wordings) * 4
        return np.bincount(cells % max(size, 1), minlength=size).reshape(-1, 4)[:, :HELD_OUT]

    @cached_property
    def weights(self) -> Floats:
        """Gives `uses`, scaled so that a wording counts as the square root of its dialogues."""
        return self.uses / np.sqrt(self.uses.sum(1, keepdims=True).clip(min=1))

    @cached_property
    def intent(self) -> Ints:
        """Gives each wording's commonest label, or NO_LABEL."""
        label = self.corpus.label[self.rows]
        return commonest(self.wording[label != NO_LABEL], label[label != NO_LABEL], len(self.wordings))

    @cached_property
    def fits(self) -> Bools:
        """Marks the wordings that are mostly labelled with an intent that is no catch-all."""
        return (self.uses[:, KNOWN] > 0) & (self.uses[:, KNOWN] >= self.uses[:, CATCH_ALL])

    def dialogues(self, wordings: Ints) -> Ints:
        """Counts the dialogues in which any of these wordings is NEW, CATCH_ALL and KNOWN."""
        own = np.isin(self.wording, wordings, kind="table")
        return np.bincount(np.unique(self.dialogue[own] * 4 + self.status[own]) % 4, minlength=4)[:HELD_OUT]


def _wording(text: str) -> str:
    return _NUMBER.sub("0000", _DIGIT.sub("0", _MARKS.sub(" ", text).strip().lower()))


def _some_labelled(corpus: Corpus) -> Ints:
    """Draws whole dialogues where there are too many, and keeps some samples of every intent, however rare."""
    rows = np.flatnonzero(corpus.target & (corpus.label != NO_LABEL) & (corpus.split != TEST))
    if len(rows) <= MOST_LABELLED:
        return rows
    shuffled = np.random.default_rng(0).permutation(rows)
    shuffled = shuffled[np.argsort(corpus.label[shuffled], kind="stable")]
    labels = corpus.label[shuffled]
    first = np.arange(len(labels)) - np.searchsorted(labels, labels) < _LEAST_OF_AN_INTENT
    return np.union1d(rows[corpus.drawn(MOST_LABELLED / len(rows))[rows]], shuffled[first])
