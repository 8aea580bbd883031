"""Judges from the training split whether a turn depends on its history.

A turn does where its own words do not point to a topic, an earlier turn of the user has that topic, and such turns in
training take the topic far more often after it than elsewhere.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from gisnn.data.corpus import NO_LABEL, TRAIN, Corpus
from gisnn.text.keys import Bools, Floats, Ints

_LENGTHS = (5, 9)  # turns are compared with those of a like length in tokens: shorter than each of these, or longer
_LEAST_TURNS = 5
_LEAST_LIFT, _LEAST_ODDS = 0.2, 3.5  # what the history must add to a topic's share, and multiply its odds by
_USUAL = 0.5  # a topic that has this share of unclear turns anyway owes little to the history


@dataclass(frozen=True)
class Context:
    """A Context has an item for each sample in each array."""

    earlier: Ints  # the row of the earlier turn that bears most on it, or -1
    intent: Ints  # what only that turn gives it, or -1 if it gives nothing
    after: Floats  # the share of such training turns that have the topic after a turn of that topic
    elsewhere: Floats  # their share after other turns


def context_of(
    corpus: Corpus, rows: Ints, read: Ints, topics: Ints, cued: sparse.csr_matrix, lengths: Ints, wording: Ints
) -> Context:
    """Finds what the history gives each of the samples at `rows`.

    `read` has each row's label, or else what its words read as, or NO_LABEL. `topics` numbers each intent's topic. For
    each of `corpus.texts`, `cued` marks the topics that its words point to, `lengths` counts its tokens, and `wording`
    is the same number for the same words.
    """
    text, label, count = corpus.text[rows], corpus.label[rows], cued.shape[1]
    topic_of = np.append(topics, -1)
    own, taught = topic_of[label], (corpus.split[rows] == TRAIN) & (label != NO_LABEL)
    band, unclear = np.digitize(lengths[text], _LENGTHS), cued.getnnz(1)[text] == 0
    found = Context(_latest_other(corpus, rows, topic_of[read], own), np.full(len(rows), -1), *np.zeros((2, len(rows))))
    earlier, free = rows, np.ones(len(rows), bool)
    for eligible in (unclear | (band == 0), band == 0):  # a short turn may also answer the turn before last
        earlier = np.where(earlier >= 0, corpus.previous[earlier], -1)
        before = np.where(earlier >= 0, topic_of[read[earlier]], -1)
        counted = taught & unclear & free
        after, elsewhere = _shares(band[counted], own[counted], before[counted], count)
        lifted = (after - elsewhere >= _LEAST_LIFT) & (elsewhere < _USUAL)
        lifted &= after * (1 - elsewhere) >= _LEAST_ODDS * elsewhere * (1 - after)
        leads = free & (before >= 0) & lifted[band, before]
        at = np.flatnonzero(leads & eligible)
        at = at[~_tells(at, before, own, taught, wording[text], cued[text[at]])]
        found.earlier[at] = earlier[at]
        found.intent[at] = np.where(own[at] == before[at], label[at], read[earlier[at]])
        found.after[at], found.elsewhere[at] = after[band[at], before[at]], elsewhere[band[at], before[at]]
        free &= ~leads
    return found


def _latest_other(corpus: Corpus, rows: Ints, topic: Ints, own: Ints) -> Ints:
    """Gives the later of the last two user turns that has another topic than the sample, or else the last, or -1."""
    last = corpus.previous[rows]
    before = np.where(last >= 0, corpus.previous[last], -1)
    differs = [(at >= 0) & (topic[at] >= 0) & (topic[at] != own) for at in (last, before)]
    return np.where(differs[1] & ~differs[0], before, last)


def _shares(band: Ints, own: Ints, before: Ints, topics: int) -> tuple[Floats, Floats]:
    """Gives each topic's share after itself and its share elsewhere, both as [bands, topics]."""

    def counts(topic: Ints, kept: Bools) -> Ints:
        return np.bincount((band * topics + topic)[kept], minlength=(len(_LENGTHS) + 1) * topics).reshape(-1, topics)

    labelled, following, staying = counts(own, own >= 0), counts(before, before >= 0), counts(own, own == before)
    after = np.where(following >= _LEAST_TURNS, staying / following.clip(1), 0)
    elsewhere = (labelled - staying) / (labelled.sum(1, keepdims=True) - following).clip(1)
    return after, elsewhere


def _tells(at: Ints, before: Ints, own: Ints, taught: Bools, wording: Ints, cued: sparse.csr_matrix) -> Bools:
    """Says whether the words of the samples `at` tell the earlier turn's topic by themselves.

    Where training has the same words often enough after other topics, their labels there decide. Otherwise a cue does.
    """
    if not len(at):
        return np.zeros(0, bool)
    shape = (wording.max() + 1, cued.shape[1])

    def counts(topic: Ints, kept: Bools) -> Ints:
        table = sparse.csr_matrix((np.ones(kept.sum()), (wording[kept], topic[kept])), shape)
        return np.asarray(table[wording[at], before[at]]).ravel()

    apart = np.bincount(wording[taught], minlength=shape[0])[wording[at]] - counts(before, taught & (before >= 0))
    agreeing = counts(own, taught & (own != before))
    has_cue = np.asarray(cued[np.arange(len(at)), before[at]]).ravel()
    return np.where(apart >= _LEAST_TURNS, agreeing > 2 / 3 * apart, has_cue)
