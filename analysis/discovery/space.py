"""Gives each wording a vector, and finds its nearest wordings."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse
from scipy.special import entr, rel_entr
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import safe_sparse_dot

from analysis.diagnosis.meanings import meanings_of
from analysis.diagnosis.neighbours import top_likenesses
from analysis.discovery.samples import Samples
from gisnn.progress import Progress
from gisnn.text.grams import find_grams
from gisnn.text.keys import Floats, Ints, spans
from gisnn.text.tokens import tokenize

_KINDS = ("tokens", "edges", "letters")
_MEANING_SHARE = 0.6
_MOST_WITHOUT_VECTOR = 0.02
_COMMON = 0.03  # an n-gram in this share of the wordings is quicker to multiply in a dense matrix
_RARITY, _RELEVANCE = 0.3, 0.45  # the powers of these two in an n-gram's weight
_ALONE = 0.3  # an n-gram of one dialogue links nothing, but makes its wording this much less like any other
_LEAST_ENTROPY = 0.9  # of the labels; two intents are too few to say which words matter
_NEIGHBOURS = 15
_CELLS_TOGETHER = 2_000_000
_MOST_EXACT = 12_000  # wordings; more are divided into parts, and each is sought in the parts nearest to it
_PART, _MOST_PARTS, _PARTS_EACH = 1_500, 24, 3


@dataclass(frozen=True)
class Space:
    """A Space holds a vector of at most unit length for each wording, as a dense part and a sparse part."""

    dense: Floats  # the encoder's directions, if any, and the common n-grams
    rare: sparse.csr_matrix  # the other n-grams

    @classmethod
    def of(cls, samples: Samples, vectors: Floats | None) -> Self:
        """Test samples have no say in which n-grams count, or how much.

        Vectors are used only if nearly all wordings have one, since those without would seem alike.
        """
        tokens, compared = tokenize(samples.wordings), samples.compared
        grams = find_grams(_KINDS, tokens, tokens.keys, [])
        cells = (tokens.owner[grams.first], np.unique(grams.keys, return_inverse=True)[1])
        words = sparse.csr_matrix((np.ones(len(grams.keys), np.float32), cells))
        words.data[:] = 1
        source = np.unique(samples.source[:compared], return_inverse=True)[1]
        sources = sparse.csr_matrix((np.ones(compared, np.float32), (source, np.arange(compared))))
        texts = (sources @ words[:compared]).getnnz(0)  # a name that one dialogue repeats is still rare
        weights = np.log1p(compared / texts.clip(min=1)) ** _RARITY * _relevance(words, samples.labels) ** _RELEVANCE
        words.data = (weights * np.where(texts > 1, 1, _ALONE * (texts > 0))).astype(np.float32)[words.indices]
        words = normalize(words)
        common = texts > max(_COMMON * compared, 1)
        dense, rare = words[:, common].toarray(), words[:, ~common & (texts > 1)]
        if vectors is None or compared < 2 or (~vectors[:compared].any(1)).mean() > _MOST_WITHOUT_VECTOR:
            return cls(dense, rare)
        of_words, of_meanings = (1 - _MEANING_SHARE) ** 0.5, _MEANING_SHARE**0.5
        meanings = meanings_of(vectors.astype(np.float32))
        return cls(np.hstack([of_words * dense, of_meanings * meanings]), of_words * rare)

    def __len__(self) -> int:
        return len(self.dense)

    def likeness(self, places: Ints) -> Floats:
        """Gives the dot product of each two of these wordings."""
        return _products(self.dense[places], self.rare[places])

    def products(self, weights: sparse.csr_matrix) -> Floats:
        """Gives the dot product of each two weighted sums of wordings, from `weights` [sums, wordings]."""
        weights = weights.astype(np.float32)
        return _products(weights @ self.dense, weights @ self.rare)

    def scores(self, places: Ints, weights: Floats) -> Floats:
        """Gives each wording's dot product with the weighted sum of the wordings at `places`."""
        weights = weights.astype(np.float32)
        return self.dense @ (weights @ self.dense[places]) + self.rare @ (weights @ self.rare[places])


def _products(dense: Floats, rare: sparse.csr_matrix) -> Floats:
    return dense @ dense.T + safe_sparse_dot(rare, rare.T, dense_output=True)


def _relevance(words: sparse.csr_matrix, labels: sparse.csr_matrix) -> Floats:
    """Gives how far each n-gram's intents are from the usual mix, so that "please" counts for less than "refund".

    An n-gram that no labelled sample has is given 1, as is on average one that a single sample has.
    """
    usual = np.asarray(labels.sum(0)).ravel() / max(labels.sum(), 1)
    if (whole := entr(usual).sum()) < _LEAST_ENTROPY:
        return np.ones(words.shape[1])
    counts = (words.T @ labels).tocoo()
    totals = np.bincount(counts.row, counts.data, words.shape[1])
    apart = np.bincount(counts.row, rel_entr(counts.data, totals[counts.row] * usual[counts.col]), words.shape[1])
    return (apart / whole + 1) / (totals + 1)


def neighbour_graph(space: Space, samples: Samples, progress: Progress, step: str) -> sparse.csr_matrix:
    """Gives [wordings, wordings]: the likeness of each to its nearest, outside the test split and its dialogue."""
    found, compared, source = [], samples.compared, samples.source
    parts = [(asking, among[among < compared]) for asking, among in _parts(space, compared)]
    for done, (asking, among) in enumerate(parts):
        among = among[np.argsort(source[among], kind="stable")]
        together = _CELLS_TOGETHER // len(among) + 1
        dense, rare = space.dense[among].T, space.rare[among].T.tocsr()
        for start in range(0, len(asking), together):
            progress((done + start / len(asking)) / len(parts), step)
            own = asking[start : start + together]
            alike = safe_sparse_dot(space.rare[own], rare, dense_output=True)
            alike += space.dense[own] @ dense
            first, last = np.searchsorted(source[among], source[own] + [[0], [1]])
            alike[np.repeat(np.arange(len(own)), last - first), spans(first, last - first)] = 0
            nearest, likeness = top_likenesses(alike, among, _NEIGHBOURS)
            found.append((likeness.ravel().clip(min=0), np.repeat(own, nearest.shape[1]), nearest.ravel()))
    likeness, line, column = map(np.concatenate, zip(*found, strict=True))
    graph = sparse.csr_matrix((likeness, (line, column)), (len(space), len(space)))
    graph.eliminate_zeros()
    return graph


def _parts(space: Space, compared: int) -> list[tuple[Ints, Ints]]:
    """Divides many wordings by k-means. Each part comes with the wordings among which its neighbours are sought."""
    everything = np.arange(len(space))
    if compared <= _MOST_EXACT:
        return [(everything, everything)]
    whole, count = sparse.hstack([space.dense, space.rare], "csr"), min(compared // _PART, _MOST_PARTS)
    part = np.random.default_rng(0).integers(count, size=compared)
    for _ in range(6):
        cells = part[:compared], everything[:compared]
        members = sparse.csr_matrix((np.ones(compared, np.float32), cells), (count, len(space)))
        alike = whole @ normalize((members @ whole).toarray()).T
        part = alike.argmax(1)
    near = np.argsort(-alike, kind="stable")[:, :_PARTS_EACH]
    return [(np.flatnonzero(part == at), np.flatnonzero((near == at).any(1))) for at in np.unique(part)]
