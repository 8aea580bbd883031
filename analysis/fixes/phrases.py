"""Finds the phrases that the training split and the validation split label differently.

A fault that is consistent throughout training shows in no out-of-fold answer and no contradiction. It shows only here.
"""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.stats import hypergeom

from analysis.fixes.candidates import LEAST, Findings
from analysis.fixes.gains import excess
from analysis.fixes.trials import ALL
from gisnn.data.corpus import NO_LABEL
from gisnn.text.keys import Bools, Ints
from gisnn.text.tokens import tokenize

_TOKENS = 4  # in the longest phrase
_LEVEL = 0.01  # for all the phrases together, and for one phrase in one fold
_MOST = 4
_SURPLUS = 2  # standard errors by which training has more of a pattern than validation has
_SHORT = 0.3  # of its share in validation, under which an intent is short in training
_TYPICAL, _ATYPICAL = 0.7, 0.35  # shares of an intent's training and validation samples that have a phrase


@dataclass(frozen=True)
class Pattern:
    """A Pattern is a phrase that means one intent in training far more often than in validation."""

    phrase: str
    intent: int
    has: Bools  # the rows with the phrase
    shows: Callable[[int], bool]  # whether the splits still differ on it without the labels of a fold


@dataclass(frozen=True)
class Phrases:
    found: Findings

    def having(self, phrase: str) -> Bools:
        """Marks the rows that have the phrase, which is in lower case, as whole tokens."""
        padded, corpus = f"\0{_joined(tokenize([phrase]).pieces(0))}\0", self.found.trials.corpus
        return np.array([padded in text for text in self._cut_texts], bool)[corpus.text]

    def patterns(self) -> list[Pattern]:
        """Gives the patterns behind the most validation errors, each for errors that no earlier one accounts for."""
        trials, label, answer = self.found.trials, self.found.label, self.found.answer
        errors = self.found.wrong & trials.validation & (answer != NO_LABEL)
        phrases, has = self._table(np.flatnonzero(errors))
        missed = has.T @ _one_hot(answer, errors, len(trials.corpus.intents))
        pairs = np.argwhere(missed.toarray() >= LEAST)
        level = _LEVEL / max(len(pairs), 1)

        def chance(rows: Bools, intent: int, fold: int = ALL) -> float:
            """Gives the chance that the training split would get so many of the intent's samples among these rows."""
            rows = rows & trials.labelled & trials.outside(fold)
            own, training = rows & (label == intent), rows & trials.training
            return float(hypergeom.sf((own & training).sum() - 1, rows.sum(), own.sum(), training.sum()))

        def pattern(phrase: int, intent: int) -> Pattern:
            rows = has[:, [phrase]].toarray().ravel() > 0
            return Pattern(phrases[phrase], intent, rows, lambda fold: chance(rows, intent, fold) < _LEVEL)

        size = len(trials.corpus.intents)
        taught, both = ((has.T @ _one_hot(label, rows, size)).toarray() for rows in (trials.training, trials.labelled))
        at, intent = pairs.T
        chances = hypergeom.logsf(taught[at, intent] - 1, both.sum(1)[at], both[at, intent], taught.sum(1)[at])
        lengths = np.array([len(phrase) for phrase in phrases], np.int64)
        found: list[Pattern] = []
        for place in np.lexsort((-lengths[at], chances.round(6)))[: int((chances < np.log(level)).sum())]:
            one = pattern(*pairs[place].tolist())
            aimed = errors & one.has & (answer == one.intent)
            if aimed.sum() >= max(LEAST, missed[*pairs[place]] / 2) and len(found) < _MOST:
                found += [] if self._is_shortage(one, aimed) else [one]
                errors = errors & ~aimed
        return found

    def relied_on(self, intent: int) -> str:
        """Gives a phrase that most of an intent's training samples have and few of its validation samples, or ""."""
        trials, own = self.found.trials, self.found.label == intent
        taught, held = (np.flatnonzero(own & rows) for rows in (trials.training, trials.validation))
        if min(len(taught), len(held)) < 3 * LEAST:
            return ""
        phrases, has = self._table(taught[:: len(taught) // 30 + 1])
        shares = [np.asarray(has[rows].mean(0)).ravel() for rows in (taught, held)]
        typical = np.flatnonzero((shares[0] >= _TYPICAL) & (shares[1] <= _ATYPICAL))
        gap = (shares[0] - shares[1]).round(2)
        return max(((gap[at], len(phrases[at]), phrases[at]) for at in typical), default=(0, 0, ""))[2]

    def _is_shortage(self, pattern: Pattern, errors: Bools) -> bool:
        """Says whether a phrase only seems to mean its intent, since training lacks the intent that the errors have."""
        trials, label = self.found.trials, self.found.label
        if excess(pattern.has & (label == pattern.intent), trials.training, trials.validation) >= _SURPLUS:
            return False
        lacking = label == np.bincount(label[errors]).argmax()
        return bool(lacking[trials.training].mean() < _SHORT * lacking[trials.validation].mean())

    def _table(self, rows: Ints) -> tuple[list[str], sparse.csr_matrix]:
        """Gives the phrases that several of these rows have, and a matrix [rows of the corpus, phrases] of ones."""
        text = self.found.trials.corpus.text
        seen = Counter(phrase for own in text[rows].tolist() for phrase in self._phrases[own])
        phrases = sorted(phrase for phrase, count in seen.items() if count >= LEAST)
        places = {phrase: place for place, phrase in enumerate(phrases)}
        cells = [(at, places[one]) for at, own in enumerate(self._phrases) for one in own if one in places]
        shape = len(self._phrases), len(phrases)
        matrix = sparse.csr_matrix((np.ones(len(cells), np.int64), np.array(cells, np.int64).reshape(-1, 2).T), shape)
        return phrases, matrix[text]

    @cached_property
    def _pieces(self) -> list[list[str]]:
        tokens = tokenize([text.lower() for text in self.found.trials.corpus.texts])
        return [tokens.pieces(at) for at in range(len(tokens.texts))]

    @cached_property
    def _cut_texts(self) -> list[str]:
        return [f"\0{_joined(pieces)}\0" for pieces in self._pieces]

    @cached_property
    def _phrases(self) -> list[set[str]]:
        return [
            {"".join(pieces[at : at + size]).strip() for at in range(len(pieces)) for size in range(1, _TOKENS + 1)}
            - {""}
            for pieces in self._pieces
        ]


def _joined(pieces: Iterable[str]) -> str:
    return "\0".join(piece.strip() for piece in pieces)


def _one_hot(values: Ints, rows: Bools, size: int) -> sparse.csr_matrix:
    at = np.flatnonzero(rows)
    return sparse.csr_matrix((np.ones(len(at), np.int64), (at, values[at])), (len(values), size))
