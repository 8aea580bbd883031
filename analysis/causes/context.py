"""Judges from the training split whether a turn depends on its history.

A turn does where its own words do not point to a topic, an earlier turn of the user has that topic, and such turns in
training take the topic far more often after it than elsewhere. "Such turns" are those with the same words if
training has enough of them, and otherwise those of a like length whose words point to no topic.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from gisnn.data.corpus import NO_LABEL, TRAIN, Corpus
from gisnn.text.keys import Bools, Floats, Ints, find

_LENGTHS = (5, 9)  # turns are compared with those of a like length in tokens: shorter than each of these, or longer
_LEAST_TURNS, _STANDARD_ERRORS = 5, 3
_LEAST_LIFT, _LEAST_ODDS = 0.2, 3.5  # what the history must add to a topic's share, and multiply its odds by
_TELLING = 2 / 3  # words that have a topic this often without any help tell it by themselves
_USUAL = 0.5  # a topic that has this share of unclear turns anyway owes little to the history


@dataclass(frozen=True)
class Context:
    """A Context has an item for each sample in each array."""

    earlier: Ints  # the row of the earlier turn that bears most on it, or -1
    intent: Ints  # what only that turn gives it, or -1 if it gives nothing
    setting: Ints  # a number that is the same where the history gives the same, or -1
    after: Floats  # the share of such training turns that have the topic after a turn of that topic
    elsewhere: Floats  # their share after other turns

    def otherwise(self, finer: "Context") -> "Context":
        """Takes from `finer` the samples to which only that gives an intent, in settings of their own."""
        taken = (self.intent < 0) & (finer.intent >= 0)
        theirs = vars(finer) | {"setting": finer.setting + self.setting.max() + 1}
        return Context(**{name: np.where(taken, theirs[name], own) for name, own in vars(self).items()})


def context_of(
    corpus: Corpus, rows: Ints, read: Ints, topics: Ints, cued: sparse.csr_matrix, lengths: Ints, wording: Ints
) -> Context:
    """Finds what the history gives each of the samples at `rows`.

    `read` has each row's label, or else what its words read as, or NO_LABEL. `topics` numbers each intent's topic. For
    each of `corpus.texts`, `cued` marks the topics that its words point to, `lengths` counts its tokens, and `wording`
    is the same number for the same words.
    """
    text, label, topic_of = corpus.text[rows], corpus.label[rows], np.append(topics, -1)
    own, taught = topic_of[label], (corpus.split[rows] == TRAIN) & (label != NO_LABEL)
    band, unclear = np.digitize(lengths[text], _LENGTHS), cued.getnnz(1)[text] == 0
    latest = _latest_other(corpus, rows, topic_of[read], own)
    found = Context(latest, *np.full((2, len(rows)), -1), *np.zeros((2, len(rows))))
    earlier, free = rows, np.ones(len(rows), bool)
    for eligible in (unclear | (band == 0), band == 0):  # a short turn may also answer the turn before last
        earlier = np.where(earlier >= 0, corpus.previous[earlier], -1)
        before = np.where(earlier >= 0, topic_of[read[earlier]], -1)
        same = _Counts.of(wording[text], own, before, taught & free)
        kindred = _Counts.of(band, own, before, taught & free & unclear)
        has_cue = np.asarray(cued[text, before.clip(0)]).ravel()
        tells = np.where(same.apart >= _LEAST_TURNS, same.elsewhere > _TELLING, has_cue)
        by_words = (same.following >= _LEAST_TURNS) & (same.apart >= _LEAST_TURNS) & same.lifted
        at = np.flatnonzero(free & (before >= 0) & (by_words | (kindred.lifted & eligible & ~tells)))
        found.earlier[at], found.setting[at] = earlier[at], before[at]
        found.intent[at] = np.where(own[at] == before[at], label[at], read[earlier[at]])
        found.after[at] = np.where(by_words, same.after, kindred.after)[at]
        found.elsewhere[at] = np.where(by_words, same.elsewhere, kindred.elsewhere)[at]
        free &= ~((before >= 0) & (by_words | kindred.lifted))  # such a turn hides those before it
    return found


@dataclass(frozen=True)
class _Counts:
    """_Counts are of the other training turns in each sample's group, and are about its earlier turn's topic."""

    following: Ints  # how many follow a turn of that topic
    after: Floats  # the share of those that have it too
    apart: Ints  # how many do not follow one
    elsewhere: Floats  # the share of those that have it nonetheless

    @classmethod
    def of(cls, group: Ints, own: Ints, before: Ints, counted: Bools) -> Self:
        width = max(own.max(), before.max()) + 2
        asked = group * width + before + 1

        def count(cells: Ints, kept: Bools) -> Ints:
            table, sizes = np.unique(cells[kept], return_counts=True)
            return np.append(sizes, 0)[find(table, asked)] - (kept & (cells == asked))

        following, staying = count(asked, counted), count(asked, counted & (own == before))
        apart = np.bincount(group, counted)[group].astype(np.int64) - counted - following
        arriving = count(group * width + own + 1, counted & (own != before))
        return cls(following, staying / following.clip(1), apart, arriving / apart.clip(1))

    @property
    def lifted(self) -> Bools:
        """Says whether the earlier turn makes its topic far likelier, and by more than chance would."""
        after, elsewhere = self.after, self.elsewhere
        raised = (after - elsewhere >= _LEAST_LIFT) & (after * (1 - elsewhere) >= _LEAST_ODDS * elsewhere * (1 - after))
        following, apart = self.following.clip(1), self.apart.clip(1)
        pooled = (after * following + elsewhere * apart) / (following + apart)
        sure = after - elsewhere >= _STANDARD_ERRORS * np.sqrt(pooled * (1 - pooled) * (1 / following + 1 / apart))
        return raised & sure & (elsewhere < _USUAL) & (self.following >= _LEAST_TURNS)


def _latest_other(corpus: Corpus, rows: Ints, topic: Ints, own: Ints) -> Ints:
    """Gives the later of the last two user turns that has another topic than the sample, or else the last, or -1."""
    last = corpus.previous[rows]
    before = np.where(last >= 0, corpus.previous[last], -1)
    differs = [(at >= 0) & (topic[at] >= 0) & (topic[at] != own) for at in (last, before)]
    return np.where(differs[1] & ~differs[0], before, last)
