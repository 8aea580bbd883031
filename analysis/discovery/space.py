"""Gives each wording a vector, and finds its nearest wordings."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import safe_sparse_dot

from analysis.diagnosis.meanings import meanings_of
from analysis.diagnosis.neighbours import top_likenesses
from gisnn.progress import Progress
from gisnn.text.grams import find_grams
from gisnn.text.keys import Floats, Ints
from gisnn.text.tokens import tokenize

_KINDS = ("tokens", "letters")
_MEANING_SHARE = 0.6
_MOST_WITHOUT_VECTOR = 0.02
_COMMON = 0.03  # an n-gram in this share of the wordings is quicker to multiply in a dense matrix
_RARITY = 1.0
_NEIGHBOURS = 15
_CELLS_TOGETHER = 2_000_000
_MOST_EXACT, _PART, _PARTS_EACH = 12_000, 1_500, 3


@dataclass(frozen=True)
class Space:
    """A Space holds a vector of at most unit length for each wording, as a dense part and a sparse part."""

    dense: Floats  # the encoder's directions, if any, and the common n-grams
    rare: sparse.csr_matrix  # the other n-grams

    @classmethod
    def of(cls, wordings: Sequence[str], compared: int, vectors: Floats | None) -> Self:
        """Only the first `compared` wordings decide which n-grams count, and how much.

        Vectors are used only if nearly all wordings have one, since those without would seem alike.
        """
        tokens = tokenize(wordings)
        grams = find_grams(_KINDS, tokens, tokens.keys, [])
        cells = (tokens.owner[grams.first], np.unique(grams.keys, return_inverse=True)[1])
        words = sparse.csr_matrix((np.ones(len(grams.keys), np.float32), cells))
        texts = words[:compared].getnnz(0)
        words.data = (np.log1p(compared / texts.clip(min=1)) ** _RARITY * (texts > 1)).astype(np.float32)[words.indices]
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

    def __getitem__(self, places: Ints | slice) -> "Space":
        return Space(self.dense[places], self.rare[places])

    def likeness(self, others: "Space") -> Floats:
        """Gives the dot products [these wordings, the others]."""
        return self.dense @ others.dense.T + safe_sparse_dot(self.rare, others.rare.T, dense_output=True)

    def scores(self, places: Ints, weights: Floats) -> Floats:
        """Gives each wording's dot product with the weighted sum of the wordings at `places`."""
        weights = weights.astype(np.float32)
        return self.dense @ (weights @ self.dense[places]) + self.rare @ (weights @ self.rare[places])


def neighbour_graph(space: Space, progress: Progress, step: str) -> sparse.csr_matrix:
    """Gives [wordings, wordings]: the likeness of each to its nearest others. It owes nothing to labels."""
    found = []
    parts = _parts(space)
    for done, (asking, among) in enumerate(parts):
        others, together = space[among], _CELLS_TOGETHER // len(among) + 1
        dense, rare = others.dense.T, others.rare.T.tocsr()
        for start in range(0, len(asking), together):
            progress((done + start / len(asking)) / len(parts), step)
            own = asking[start : start + together]
            alike = safe_sparse_dot(space.rare[own], rare, dense_output=True)
            alike += space.dense[own] @ dense
            alike[np.arange(len(own)), np.searchsorted(among, own)] = 0
            nearest, likeness = top_likenesses(alike, among, _NEIGHBOURS)
            found.append((likeness.ravel().clip(min=0), np.repeat(own, nearest.shape[1]), nearest.ravel()))
    likeness, line, column = map(np.concatenate, zip(*found, strict=True))
    graph = sparse.csr_matrix((likeness, (line, column)), (len(space), len(space)))
    graph.eliminate_zeros()
    return graph


def _parts(space: Space) -> list[tuple[Ints, Ints]]:
    """Divides many wordings by k-means. Each part comes with the wordings among which its neighbours are sought."""
    everything = np.arange(len(space))
    if len(space) <= _MOST_EXACT:
        return [(everything, everything)]
    whole, count = sparse.hstack([space.dense, space.rare], "csr"), len(space) // _PART
    part = np.random.default_rng(0).integers(count, size=len(space))
    for _ in range(6):
        members = sparse.csr_matrix((np.ones(len(space), np.float32), (part, everything)), (count, len(space)))
        alike = whole @ normalize((members @ whole).toarray()).T
        part = alike.argmax(1)
    near = np.argsort(-alike, kind="stable")[:, :_PARTS_EACH]
    return [(np.flatnonzero(part == at), np.flatnonzero((near == at).any(1))) for at in np.unique(part)]
