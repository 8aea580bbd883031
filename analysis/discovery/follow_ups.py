"""Finds the turns that belong to a group by their history, such as a bare name after "make a call"."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from analysis.discovery.samples import CATCH_ALL, HELD_OUT, NEW, Samples, is_catch_all
from gisnn.data.corpus import NO_LABEL
from gisnn.text.keys import Bools, Ints
from gisnn.text.tokens import Tokens, tokenize

_CLEAR, _NO_LEANING = 0.7, 0.4  # shares of the neighbours' votes, for the intent that has most
_DOUBT = 0.3  # the weight of a vote for no intent, so that distant neighbours decide nothing
_CARRIED, _LEAST_PAIRS = 0.7, 30
_LONGEST_ANSWER, _LONGEST_REPEAT, _LONGEST_CARRIED = 3, 6, 14  # in tokens
_COMMON = 0.1
_DIGIT = ord("0")


@dataclass(frozen=True)
class FollowUps:
    """A follow-up says too little to have an intent alone, and so takes that of the turn before.

    Where the labels show that such turns mostly do, every short one counts. Otherwise it must be a few tokens that
    complete a request, or that repeat a part of one, or a number.
    """

    samples: Samples
    tokens: Tokens  # of the wordings
    unclear: Bools  # [wordings] whether the labelled wordings nearby leave its intent open
    carried: bool  # whether most unclear labelled turns have the intent of the turn before

    @classmethod
    def of(cls, samples: Samples, graph: sparse.csr_matrix) -> Self:
        corpus, votes = samples.corpus, graph.power(2) @ samples.labels
        real = np.array([*(not is_catch_all(name) for name in corpus.intents), False])

        def leaning(votes: sparse.csr_matrix) -> np.ndarray:
            return votes.multiply(real).tocsr().max(1).toarray().ravel() / (np.asarray(votes.sum(1)).ravel() + _DOUBT)

        label, previous = corpus.label[samples.rows], corpus.previous[samples.rows]
        earlier = np.where((previous >= 0) & (samples.status != HELD_OUT), corpus.label[previous], NO_LABEL)
        pairs = (label != NO_LABEL) & real[earlier] & (leaning(votes)[samples.wording] < _CLEAR)
        carried = bool(pairs.sum() >= _LEAST_PAIRS and (label == earlier)[pairs].mean() >= _CARRIED)
        own = samples.labels.multiply(samples.uses[:, CATCH_ALL:].sum(1)[:, None]).tocsr()
        unclear = (leaning(votes + own) < (_CLEAR if carried else _NO_LEANING)) & (samples.uses[:, CATCH_ALL] < 2)
        return cls(samples, tokenize(samples.wordings), unclear, carried)

    def after(self, inside: Bools, free: Bools) -> Bools:
        """Marks those of the `free` unlabelled samples that follow from a turn with one of the wordings `inside`."""
        samples, tokens = self.samples, self.tokens
        free = free & np.isin(samples.status, (NEW, HELD_OUT))
        unclear, found = self.unclear[samples.wording], np.zeros(len(free), bool)
        length, digits = np.diff(tokens.offsets), np.bincount(tokens.owner, tokens.keys == _DIGIT)
        common = self._common(inside)
        ends = tokens.offsets[1:] - 1
        is_open = inside & common[ends] & common[np.maximum(ends - 1, tokens.offsets[:-1])] & (digits == 0)
        sure = unclear & (length[samples.wording] <= _LONGEST_ANSWER) & np.append(is_open, False)[samples.before]
        if common[tokens.keys == _DIGIT].any():
            sure |= (digits == length)[samples.wording]
        sure |= unclear & self.carried & (length[samples.wording] <= _LONGEST_CARRIED)
        possible = free & (sure | (unclear & (length[samples.wording] <= _LONGEST_REPEAT)))
        previous = samples.corpus.previous[samples.rows]
        next_ones = possible & np.append(inside, False)[samples.before]
        while len(asked := np.flatnonzero(next_ones)):
            accepted = asked[np.array([sure[at] or self._repeats(at) for at in asked.tolist()], bool)]
            found[accepted] = True
            next_ones = possible & ~found & np.isin(previous, samples.rows[accepted])
        return found

    def _common(self, inside: Bools) -> Bools:
        """Marks the tokens that are common in the wordings inside, and so are no name or other value."""
        said = self.samples.uses.sum(1) * inside
        token: Ints = np.unique(self.tokens.keys, return_inverse=True)[1]
        return (np.bincount(token, said[self.tokens.owner]) >= _COMMON * said.sum())[token]

    def _repeats(self, sample: int) -> bool:
        """Says whether half a sample's tokens were in the turn before, as when a misheard name is said again."""
        own, before = (
            set(self.tokens.keys[self.tokens.offsets[at] : self.tokens.offsets[at + 1]].tolist())
            for at in (self.samples.wording[sample], self.samples.before[sample])
        )
        return 2 * len(own & before) >= len(own)
