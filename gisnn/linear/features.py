"""Gives samples the features of the n-gram path: the n-grams of the turn, and at lower weights those of its history."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from gisnn.data.corpus import TRAIN, Corpus
from gisnn.recipes import RECIPES
from gisnn.text.keys import Ints
from gisnn.text.lexicon import index_names
from gisnn.text.vocabulary import Encoded, Vocabulary, parse

if TYPE_CHECKING:
    from scipy import sparse

RECIPE = RECIPES["linear"]

SOURCES = 3
"""An n-gram has one weight in the current turn, one in the previous user turn, and one in other history."""

HISTORY_SHARES = (0.45, 0.3)
"""The previous user turn counts this much beside the current turn, and the other history that much."""


def turn_shares(system: Any, real: Any) -> tuple[Any, Any]:
    """Gives how much each history turn counts as the previous user turn, and as other history.

    Both masks are [samples, turns], and may be arrays or tensors. `real` is false past the end of a history.
    """
    user = real & ~system
    previous = user & (user.cumsum(1) == user.sum(1)[:, None])
    other = real & ~previous
    near, far = HISTORY_SHARES
    return near * previous, far * other / other.sum(1)[:, None].clip(min=1) ** 0.5


def sources(corpus: Corpus, rows: Ints, window: int = RECIPE.history) -> "list[sparse.csr_matrix]":
    """Gives a matrix [samples, texts] for each of the SOURCES, which says how much each text counts there."""
    from scipy import sparse  # scoring does without it

    history, depth = corpus.history(rows, window)
    shares = turn_shares(corpus.system[history], np.arange(history.shape[1]) < depth[:, None])
    found = []
    for share, turns in ((np.ones((len(rows), 1)), rows[:, None]), *((share, history) for share in shares)):
        sample, turn = np.nonzero(share)
        cells = (share[sample, turn], (sample, corpus.text[turns[sample, turn]]))
        found.append(sparse.csr_matrix(cells, (len(rows), len(corpus.texts)), np.float32))
    return found


def sample_matrix(
    corpus: Corpus, bags: "sparse.csr_matrix", rows: Ints, window: int = RECIPE.history
) -> "sparse.csr_matrix":
    """Gives the features [samples, SOURCES * n-grams], from `bags` that have a row for each of `corpus.texts`."""
    from scipy import sparse

    return sparse.hstack([source @ bags for source in sources(corpus, rows, window)], "csr")


@dataclass(frozen=True)
class Features:
    """Features are the n-grams of a corpus's texts. They owe nothing to labels, so they serve every trial and fold."""

    corpus: Corpus
    vocabulary: Vocabulary  # of the training split
    encoded: Encoded  # of `corpus.texts`; its `bags` say which tokens each n-gram covers
    bags: "sparse.csr_matrix"  # [texts, n-grams], each row of unit length

    @classmethod
    def of(cls, corpus: Corpus, lexicons: Mapping[str, Iterable[str]] | None = None) -> Self:
        names = index_names(lexicons or {})
        parsed = parse(corpus.texts, RECIPE, names)
        uses = np.bincount(corpus.text[corpus.split == TRAIN], minlength=len(corpus.texts))
        vocabulary = Vocabulary.learn(parsed, uses, RECIPE, names, len(corpus.intents))
        encoded = vocabulary.encode(parsed)
        return cls(corpus, vocabulary, encoded, encoded.matrix)

    def encode(self, texts: Sequence[str]) -> Encoded:
        """Encodes other texts with the same n-grams. The result's `matrix` is their bags."""
        return self.vocabulary.encode(parse(texts, RECIPE, self.vocabulary.lexicons))

    def matrix(self, rows: Ints) -> "sparse.csr_matrix":
        return sample_matrix(self.corpus, self.bags, rows)
