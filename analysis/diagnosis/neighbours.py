"""Finds near neighbours, exact duplicates, and characters that training hardly had."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import safe_sparse_dot

from analysis.diagnosis.meanings import blend
from gisnn.data.corpus import NO_LABEL, TEST, TRAIN, Corpus
from gisnn.text.keys import Bools, Floats, Ints, spans
from gisnn.text.vocabulary import tfidf

MAX_COMPARED = 30_000
"""Neighbours are sought among this many labelled samples, drawn at random where there are more."""

HISTORY_SHARE = 0.3
"""The previous turns decide this share of the likeness of two samples."""

_VOTERS, _SHOWN = 30, 4
_RARE_BELOW = 2
_CELLS_TOGETHER = 1_000_000  # likenesses, which then stay in the processor's cache
_GROUP = 12
_MARKS = re.compile(r"[\W_]+")


@dataclass(frozen=True)
class Nearest:
    """Holds each sample's nearest corpus rows, in order, and their likeness from 0 to 1. Likeness 0 means none."""

    rows: Ints
    likeness: Floats


@dataclass(frozen=True)
class Neighbours:
    voters: Nearest  # labelled samples; those of the test split only for a test sample
    training: Nearest
    familiarity: Floats  # likeness of the words alone to the nearest training sample


def plain(text: str) -> str:
    """Drops case, width, spaces and punctuation, unless that leaves nothing."""
    return _MARKS.sub("", unicodedata.normalize("NFKC", text).lower()) or text


def text_vectors(corpus: Corpus) -> sparse.csr_matrix:
    """Gives the `word_vectors` of `corpus.texts`."""
    return word_vectors(corpus.texts)


def word_vectors(texts: Sequence[str]) -> sparse.csr_matrix:
    """Gives a unit TF-IDF vector for each text without its punctuation, then one for no text at all."""
    words = [_MARKS.sub(" ", text).strip() or text for text in texts]
    return tfidf([*words, "\0"], ("tokens", "triples", "letters"))


def neighbours(corpus: Corpus, rows: Ints, vectors: sparse.csr_matrix, meanings: Floats | None = None) -> Neighbours:
    """Likeness is the cosine of the words, lowered where the previous turns differ. A sample's own dialogue is out.

    With `meanings`, which has an encoder's vector for each of `corpus.texts`, their cosine counts beside the words'.
    """
    known = np.flatnonzero(corpus.target & (corpus.label != NO_LABEL))
    known = np.random.default_rng(0).permutation(known)[:MAX_COMPARED]
    known = known[np.argsort(corpus.split[known], kind="stable")]
    trained, untested = np.searchsorted(corpus.split[known], [TRAIN + 1, TEST])
    before = np.where(corpus.previous >= 0, corpus.text[corpus.previous], len(corpus.texts))
    said, earlier = (vectors[texts[known]].T.tocsr() for texts in (corpus.text, before))
    own, previous = vectors[corpus.text[rows]], HISTORY_SHARE * vectors[before[rows]]
    order = np.argsort(corpus.dialogue[known], kind="stable")
    first, last = np.searchsorted(corpus.dialogue[known][order], corpus.dialogue[rows] + [[0], [1]])
    others = None if meanings is None else meanings[corpus.text[known]]

    def rule_out(alike: Floats, part: slice) -> None:
        mates = last[part] - first[part]
        alike[np.repeat(np.arange(len(alike)), mates), order[spans(first[part], mates)]] = 0
        alike[corpus.split[rows[part]] != TEST, untested:] = 0

    parts, together = [], _CELLS_TOGETHER // max(len(known), 1) + 1
    for start in range(0, len(rows), together):
        part = slice(start, start + together)
        rule_out(alike := safe_sparse_dot(own[part], said, dense_output=True), part)
        familiarity = alike[:, :trained].max(1, initial=0)
        if meanings is not None and others is not None:
            blend(alike, meanings[corpus.text[rows[part]]], others)
            rule_out(alike, part)
        context = safe_sparse_dot(previous[part], earlier, dense_output=True)
        context += 1 - HISTORY_SHARE
        alike *= context
        parts.append(
            (*top_likenesses(alike, known, _VOTERS), *top_likenesses(alike[:, :trained], known, _SHOWN), familiarity)
        )
    joined = [np.concatenate(column) for column in zip(*parts, strict=True)]
    return Neighbours(Nearest(*joined[:2]), Nearest(*joined[2:4]), joined[4])


def top_likenesses(alike: Floats, rows: Ints, count: int) -> tuple[Ints, Floats]:
    """Gives each line's largest values. To save time, only the groups of columns with the largest maxima are sorted."""
    lines, width = alike.shape
    groups = width // _GROUP
    places = np.broadcast_to(np.arange(width), alike.shape)
    if groups > count:
        maxima = alike[:, : groups * _GROUP].reshape(lines, _GROUP, groups).max(1)
        best = np.argpartition(maxima, -count)[:, -count:, None] + groups * np.arange(_GROUP)
        places = np.hstack([best.reshape(lines, -1), places[:, groups * _GROUP :]])
    likeness = np.take_along_axis(alike, places, 1)
    order = np.argsort(-likeness)[:, :count]
    return rows[np.take_along_axis(places, order, 1)], np.take_along_axis(likeness, order, 1)


def twin_groups(corpus: Corpus, rows: Ints) -> Ints:
    """Gives each of `rows` the place among them of the first with the same words after the same history."""
    words = [plain(text) for text in corpus.texts]
    contexts: dict[tuple[int, bool, str], int] = {}
    context, reached = -1, []
    for text, position, system in zip(
        corpus.text.tolist(), corpus.position.tolist(), corpus.system.tolist(), strict=True
    ):
        context = contexts.setdefault((context if position else -1, system, words[text]), len(contexts))
        reached.append(context)
    _, first, group = np.unique(np.array(reached)[rows], return_index=True, return_inverse=True)
    return first[group]


def has_rare_character(corpus: Corpus, rows: Ints) -> Bools:
    """Says whether a sample has a character that at most one other training text has."""
    trained = set(corpus.text[corpus.split == TRAIN].tolist())
    uses = Counter(character for text in trained for character in set(plain(corpus.texts[text])))
    least = np.array([min(map(uses.__getitem__, plain(text)), default=0) for text in corpus.texts])
    return least[corpus.text[rows]] - (corpus.split[rows] == TRAIN) < _RARE_BELOW
