"""Finds the intents that training has too few samples of, and the pairs of intents whose samples mingle."""

from dataclasses import dataclass

import numpy as np

from analysis.diagnosis.neighbours import Nearest
from gisnn.data.corpus import NO_LABEL, TRAIN, Corpus
from gisnn.text.keys import Bools, Ints

_ENOUGH = 100  # training samples; an intent with this many is never scarce
_SCARCE_BELOW = 1 / 3  # of the mean intent's samples

NEAREST = 10
"""A sample lies among this many training samples."""

_LEAST_LIKENESS = 0.15
_LEAST_AMONG = 3  # of those, that have the other intent
_LEAST_BESIDE_OWN = 2 / 3  # times as many as have its own
_LEAST_MINGLED, _LEAST_LIFT, _LEAST_SAMPLES = 0.02, 3, 5


@dataclass(frozen=True)
class Overlaps:
    """Overlaps have an item for each sample in each array."""

    other: Ints  # an intent that overlaps with its label and that some of its nearest samples have, or -1
    among: Ints  # how many of them have it
    nearest: Ints  # how many there are


def scarce_intents(taught: Ints) -> Bools:
    """Marks the intents with far fewer training samples than the mean. `taught` counts them by intent."""
    return taught < min(_ENOUGH, _SCARCE_BELOW * taught[taught > 0].mean())


def overlaps(corpus: Corpus, rows: Ints, voters: Nearest, wording: Ints) -> Overlaps:
    """Finds the samples that lie between two intents that overlap. `wording` numbers `corpus.texts` by their words.

    One intent overlaps another where the nearest samples of its training samples have the other often, and several
    times as often as by chance. So an intent that takes much of the data, and borders on all, overlaps none. Samples
    with its own words are left out, since other labels on those are a contradiction, and repeated words count once.
    """
    size, label, each = len(corpus.intents), corpus.label[rows], np.arange(len(rows))
    near = (voters.likeness >= _LEAST_LIKENESS) & (corpus.split[voters.rows] == TRAIN)
    said = np.where(near, wording[corpus.text[voters.rows]], -1)
    near &= said != wording[corpus.text[rows], None]
    for place in range(1, said.shape[1]):
        near[:, place] &= (said[:, :place] != said[:, place, None]).all(1)
    near &= (near.cumsum(1) <= NEAREST) & (label != NO_LABEL)[:, None]
    sample, theirs = np.nonzero(near)[0], corpus.label[voters.rows[near]]
    votes = np.zeros((len(rows), size), np.uint8)
    np.add.at(votes, (sample, theirs), 1)

    trained = corpus.split[rows[sample]] == TRAIN
    pairs = np.bincount((label[sample] * size + theirs)[trained], minlength=size * size).reshape(size, size)
    mingled = pairs / pairs.sum(1, keepdims=True).clip(1)
    taught = np.bincount(corpus.label[corpus.labelled(TRAIN)], minlength=size)
    least = np.maximum(_LEAST_MINGLED, _LEAST_LIFT * taught / taught.sum())
    overlapping = (mingled >= least) & (pairs >= _LEAST_SAMPLES)
    np.fill_diagonal(overlapping, False)
    own = votes[each, label]
    votes *= (overlapping | overlapping.T)[label]
    other = votes.argmax(1)
    among = votes[each, other].astype(np.int64)
    between = among >= np.maximum(_LEAST_AMONG, _LEAST_BESIDE_OWN * own)
    return Overlaps(np.where(between, other, -1), among, near.sum(1))
