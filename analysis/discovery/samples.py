"""Chooses the samples that discovery compares, and counts how each distinct text among them is labelled."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from gisnn.data.corpus import NO_LABEL, TEST, Corpus
from gisnn.text.keys import Bools, Floats, Ints

MOST_UNLABELLED, MOST_LABELLED = 120_000, 20_000
"""Discovery reads the latest of the unlabelled samples, and about this many labelled ones from random dialogues."""

NEW, CATCH_ALL, KNOWN, HELD_OUT = range(4)
"""A sample is unlabelled, labelled with a catch-all, labelled with another intent, or an unlabelled test sample."""

_LEAST_OF_AN_INTENT = 20
_DAMPING = 0.3
_MARKS, _DIGIT, _NUMBER = re.compile(r"[\W_]+"), re.compile(r"\d"), re.compile(r"0{4,}")
_CATCH_ALL = re.compile(
    r"(amazon|default|nlu)?(others?|fallback|unknown|unk|none|nointent|misc|miscellaneous|catchall|oo[sd]|outof(scope|domain)"
    r"|offtopic|nomatch|unsupported|unrecogni[sz]ed|irrelevant)(intent)?"
    r"|(其他|其它|未知|兜底|拒识|无关|无意图|未识别|无法识别|域外)(意图|类|类别)?"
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
    before: Ints  # [samples] the wording of the previous user turn, or -1 if there is none or no sample has it

    @classmethod
    def of(cls, corpus: Corpus) -> Self:
        """Leaves out labelled test samples, and texts with neither a letter nor a digit."""
        unlabelled = np.flatnonzero(corpus.target & (corpus.label == NO_LABEL))[-MOST_UNLABELLED:]
        rows = np.union1d(unlabelled, _some_labelled(corpus))
        previous = corpus.previous[rows]
        used = np.union1d(corpus.text[rows], corpus.text[previous[previous >= 0]])
        worded = {text: _wording(corpus.texts[text]) for text in used.tolist()}
        rows = rows[np.array([bool(worded[text]) for text in corpus.text[rows].tolist()], bool)]
        status = np.array([*(CATCH_ALL if is_catch_all(name) else KNOWN for name in corpus.intents), NEW])
        status = np.where(corpus.split[rows] == TEST, HELD_OUT, status[corpus.label[rows]])
        in_order = corpus.text[rows[np.argsort(status == HELD_OUT, kind="stable")]].tolist()
        places = {one: place for place, one in enumerate(dict.fromkeys(worded[text] for text in in_order))}
        of_text, previous = np.full(len(corpus.texts), -1), corpus.previous[rows]
        of_text[used] = [places.get(one, -1) for one in worded.values()]
        before = np.where(previous >= 0, of_text[corpus.text[previous]], -1)
        return cls(corpus, rows, status, of_text[corpus.text[rows]], list(places), before)

    @cached_property
    def texts(self) -> list[str]:
        """Gives a text for each wording: that of its first sample outside the test split, if it has one."""
        order = np.argsort(self.status == HELD_OUT, kind="stable")
        return self.corpus.texts_at(self.rows[order[np.unique(self.wording[order], return_index=True)[1]]])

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
        """Gives `uses`, scaled down for a wording that is often said."""
        return self.uses / self.uses.sum(1, keepdims=True).clip(min=1) ** _DAMPING

    @cached_property
    def source(self) -> Ints:
        """Gives the dialogue of each wording that is in only one, and for each other a negative number of its own."""
        source, own = -1 - np.arange(len(self.wordings)), self.status != HELD_OUT
        own &= self.uses.sum(1)[self.wording] == 1
        source[self.wording[own]] = self.dialogue[own]
        return source

    @cached_property
    def fits(self) -> Bools:
        """Marks the wordings that are mostly labelled with an intent that is no catch-all."""
        return (self.uses[:, KNOWN] > 0) & (self.uses[:, KNOWN] >= self.uses[:, CATCH_ALL])

    @cached_property
    def labels(self) -> sparse.csr_matrix:
        """Gives [wordings, intents]: the share of each wording's labels that each intent has."""
        label = self.corpus.label[self.rows]
        cells = self.wording[label != NO_LABEL], label[label != NO_LABEL]
        shares = 1 / np.bincount(cells[0])[cells[0]]
        return sparse.csr_matrix((shares, cells), (len(self.wordings), len(self.corpus.intents) + 1), np.float32)

    def dialogues(self, wordings: Bools) -> Ints:
        """Counts the dialogues in which any of the marked wordings is NEW, CATCH_ALL and KNOWN."""
        own = wordings[self.wording]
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
