"""Counts which words go with which intent in training, and finds the words that training lacks.

A word here is a run of up to ten tokens. It is counted once for each distinct training text, so that a turn which is
often repeated makes no rule of its words, and a text's own count is left out of the evidence about it.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Self

import numpy as np
from scipy import sparse
from scipy.special import logit, rel_entr

from gisnn.data.corpus import NO_LABEL, TRAIN, Corpus
from gisnn.text.keys import Bools, Floats, Ints, spans
from gisnn.text.lexicon import runs_from
from gisnn.text.tokens import Tokens, tokenize

_LONGEST = 10
_LEAST_TEXTS, _LEAST_SHARE, _LEAST_ODDS = 4, 0.8, 4
_WEAK_SHARE = 0.55
_BY_CHANCE = 0.001  # a cue is less likely than this to be an accident
_CAUTION = 3  # standard errors taken off a cue's share, so that a common word outranks a rare one
_A_WHOLE_WORD = 0.4  # one character is often part of a word, which a reader would rather see
_PHRASE_COVERS, _LONE_PHRASE_COVERS, _PHRASE_SHARE = 0.5, 0.75, 0.7
_LEAST_UNSEEN = 0.6


@dataclass(frozen=True)
class Cues:
    """Cues are the places where a text has a word that mostly goes with one class. Each array has an item for each."""

    text: Ints
    word: Ints
    start: Ints  # in characters of the text
    end: Ints
    points_to: Ints
    texts: Ints  # how many other training texts have the word
    agreeing: Ints  # how many of those are of that class
    strength: Floats  # the log odds of that class, cautiously estimated

    def table(self, texts: int, classes: int) -> sparse.csr_matrix:
        """Gives [texts, classes], which is true where the text has a cue for the class."""
        return sparse.csr_matrix((np.ones(len(self.text), bool), (self.text, self.points_to)), (texts, classes))

    def strongest(self, texts: int) -> Ints:
        """Gives the place of each text's strongest cue, or -1. Of two that are as strong, it takes the longer."""
        order, found = np.lexsort((self.end - self.start, self.strength)), np.full(texts, -1)
        found[self.text[order]] = order
        return found


@dataclass(frozen=True)
class Words:
    """Words hold each place at which a text of the corpus has a word. The arrays but `label` have an item for each."""

    tokens: Tokens
    label: Ints  # [texts] the commonest training label of each text, or NO_LABEL
    first: Ints  # token
    size: Ints  # in tokens
    word: Ints  # numbers the distinct words

    @classmethod
    def of(cls, corpus: Corpus) -> Self:
        tokens, taught = tokenize(corpus.texts), corpus.labelled(TRAIN)
        marks = np.append(0, np.cumsum(~_is_spoken(tokens)))
        parts = []
        for size, at, keys in islice(runs_from(tokens, np.arange(len(tokens.keys))), _LONGEST):
            whole = marks[at + size] == marks[at]
            parts.append((at[whole], np.full(whole.sum(), size), keys[whole]))
        first, sizes, keys = map(np.concatenate, zip(*parts, strict=True))
        label = commonest(corpus.text[taught], corpus.label[taught], len(corpus.texts))
        return cls(tokens, label, first, sizes, np.unique(keys, return_inverse=True)[1])

    @cached_property
    def text(self) -> Ints:
        return self.tokens.owner[self.first]

    @cached_property
    def lengths(self) -> Ints:
        """Gives each text's length in tokens, without its punctuation."""
        return np.bincount(self.text[self.size == 1], minlength=len(self.label))

    @cached_property
    def _taught(self) -> sparse.coo_matrix:
        """Gives [training texts, words], with one cell for each word that a text has."""
        own, shape = self.label[self.text] != NO_LABEL, (len(self.label), self.word.max(initial=0) + 1)
        return sparse.csr_matrix((np.ones(own.sum(), bool), (self.text[own], self.word[own])), shape).tocoo()

    @cached_property
    def others(self) -> Ints:
        """Counts the other training texts that have each place's word."""
        uses = np.bincount(self._taught.col, minlength=self._taught.shape[1])
        return uses[self.word] - (self.label[self.text] != NO_LABEL)

    def cues(self, classes: Ints, *, weak: bool = False) -> Cues:
        """Finds the common words that mostly go with one class. `classes` gives each intent's, such as its topic.

        With `weak`, a lower share will do for a word of three tokens or more, since that is seldom there by accident.
        """
        at = np.flatnonzero(self.others >= _LEAST_TEXTS)
        points_to, agreeing, usual = self._leaning(at, classes)
        texts = self.others[at]
        share = (agreeing + usual) / (texts + 1)
        surprise = texts * (rel_entr(share, usual) + rel_entr(1 - share, 1 - usual))
        kept = (share >= _LEAST_SHARE) & (logit(share) - logit(usual) >= np.log(_LEAST_ODDS))
        kept |= weak & (self.size[at] >= 3) & (share >= np.maximum(_WEAK_SHARE, usual))
        kept &= surprise >= -np.log(_BY_CHANCE)
        strength = logit(_lower_bound(agreeing, texts)) - logit(usual.clip(min=1 / 3))
        strength += _A_WHOLE_WORD * ~self.is_character[at]
        return self.as_cues(at[kept], points_to[kept], agreeing[kept], strength[kept])

    def phrases(self, intents: int) -> Cues:
        """Finds the known word that makes up most of each text, where other training texts have it under one intent.

        Rare tokens count for more of a text than common ones. One other text is enough, if the word is nearly all.
        """
        single, rarity = self.size == 1, np.zeros(len(self.tokens.keys))
        rarity[self.first[single]] = np.log(((self.label != NO_LABEL).sum() + 2) / (self.others[single] + 1))
        summed, whole = np.append(0, rarity.cumsum()), np.bincount(self.tokens.owner, rarity)
        covered = (summed[self.first + self.size] - summed[self.first]) / whole[self.text]
        at = np.flatnonzero(~single & (covered >= _PHRASE_COVERS) & (self.others > 0))
        points_to, agreeing, _ = self._leaning(at, np.arange(intents))
        texts = self.others[at]
        best = self.as_cues(at, points_to, agreeing, covered[at]).strongest(len(self.label))
        best = best[best >= 0]
        best = best[agreeing[best] >= _PHRASE_SHARE * texts[best]]
        best = best[(agreeing[best] > 1) | (covered[at[best]] >= _LONE_PHRASE_COVERS)]
        return self.as_cues(at[best], points_to[best], agreeing[best], covered[at[best]])

    def example(self, cues: Cues, places: Ints) -> Ints:
        """Gives, for each of these cues, the shortest other training text that has its word and its intent."""
        width, taught = self.label.max() + 1, self._taught
        cells = taught.col.astype(np.int64) * width + self.label[taught.row]
        wanted = cues.word[places] * width + cues.points_to[places]
        at = np.flatnonzero(np.isin(cells, wanted))
        at = at[np.lexsort((self.lengths[taught.row[at]], cells[at]))]
        first = np.searchsorted(cells[at], wanted)
        return taught.row[at[first + (taught.row[at[first]] == cues.text[places])]]

    def unseen(self) -> dict[int, str]:
        """Gives the longest stretch that training lacks, for each text of which it lacks most, or a whole word.

        In a script with spaces, a word is known by itself. A Chinese character is known as part of a pair that is.
        """
        tokens, single = self.tokens, self.size == 1
        whole = ~self.is_character | (self.lengths[self.text] == 1)
        seen = (self.others > 0) & np.where(single, whole, self.size == 2)
        lacking = np.zeros(len(tokens.keys), bool)
        lacking[self.first[single]] = True
        lacking[spans(self.first[seen], self.size[seen])] = False
        mostly = np.bincount(tokens.owner, lacking) >= np.maximum(_LEAST_UNSEEN * self.lengths, 1)
        mostly[tokens.owner[lacking & tokens.in_word[tokens.starts]]] = True
        lacking &= mostly[tokens.owner]
        joined = lacking[1:] & lacking[:-1] & (np.diff(tokens.owner) == 0)
        first = np.flatnonzero(lacking & ~np.append(False, joined))
        size = np.flatnonzero(lacking & ~np.append(joined, False)) + 1 - first
        order = np.argsort(size, kind="stable")
        whole_word = tokens.in_word[tokens.starts[first]] | (self.lengths[tokens.owner[first]] == 1)
        order = order[((size > 1) | whole_word)[order]]  # one character of a new pair may itself be common
        places = (tokens.owner[first[order]], *self._characters(first[order], size[order]))
        return {text: tokens.texts[text][start:end] for text, start, end in zip(*places, strict=True)}

    @cached_property
    def is_character(self) -> Bools:
        """Marks the words that are one character of a script without spaces."""
        return (self.size == 1) & ~self.tokens.in_word[self.tokens.starts[self.first]]

    def _leaning(self, at: Ints, classes: Ints) -> tuple[Ints, Ints, Floats]:
        """Gives these words' commonest class, how many other texts with the word have it, and its usual share."""
        own, taught = np.append(classes, NO_LABEL)[self.label], self._taught
        used = np.zeros(taught.shape[1], bool)
        used[self.word[at]] = True
        word, theirs = taught.col[used[taught.col]], own[taught.row[used[taught.col]]]
        top = commonest(word, theirs, len(used))
        tops, points_to = np.bincount(word[theirs == top[word]], minlength=len(used)), top[self.word[at]]
        usual = np.bincount(own[own >= 0]) / ((own >= 0).sum() + 1)
        return points_to, tops[self.word[at]] - (own[self.text[at]] == points_to), usual[points_to]

    def as_cues(self, at: Ints, points_to: Ints, agreeing: Ints, strength: Floats) -> Cues:
        """Makes cues of the words at these places."""
        start, end = self._characters(self.first[at], self.size[at])
        return Cues(self.text[at], self.word[at], start, end, points_to, self.others[at], agreeing, strength)

    def _characters(self, first: Ints, size: Ints) -> tuple[Ints, Ints]:
        origin = self.tokens.origins[self.tokens.owner[first]]
        return self.tokens.starts[first] - origin, self.tokens.ends[first + size - 1] - origin


def commonest(groups: Ints, values: Ints, count: int) -> Ints:
    """Gives the commonest value in each of `count` groups, the lowest where several tie, or -1 in an empty group."""
    width = values.max(initial=0) + 1
    cells, sizes = np.unique(groups.astype(np.int64) * width + values, return_counts=True)
    cells, found = cells[np.argsort(-sizes, kind="stable")[::-1]], np.full(count, -1)
    found[cells // width] = cells % width
    return found


def _is_spoken(tokens: Tokens) -> Bools:
    """Marks the tokens that are not punctuation."""
    codes, places = np.unique(tokens.codes[tokens.starts], return_inverse=True)
    return np.array([chr(code).isalnum() for code in codes.tolist()], bool)[places]


def _lower_bound(hits: Ints, tries: Ints) -> Floats:
    """Gives the lower end of Wilson's interval for a share."""
    spread = _CAUTION * np.sqrt(hits * (tries - hits) / tries + _CAUTION**2 / 4)
    return ((hits + _CAUTION**2 / 2 - spread) / (tries + _CAUTION**2)).clip(1e-6)
