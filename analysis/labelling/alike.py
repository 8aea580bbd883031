"""Says how like some examples each sample is, by the measure of `analysis.diagnosis.neighbours`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from analysis.diagnosis.meanings import blend, meanings_of
from analysis.diagnosis.neighbours import HISTORY_SHARE, word_vectors
from gisnn.text.keys import Floats, Ints


@dataclass(frozen=True)
class Index:
    """An Index holds the vectors of some samples' texts, and of the turns before them."""

    said: Ints  # each sample's row of `words` and of `meanings`
    before: Ints  # the row of `words` for the turn before it
    words: sparse.csr_matrix
    meanings: Floats | None

    @classmethod
    def of(
        cls, texts: Sequence[str], previous: Sequence[str | None], encoded: Callable[[list[str]], Floats | None]
    ) -> Self:
        """Indexes the samples. `encoded` gives an encoder's vectors of texts, zeros where it has none, or None."""
        rows: dict[str, int] = {}
        said = np.array([rows.setdefault(text, len(rows)) for text in texts])
        vectors = encoded(list(rows))
        before = np.array([-1 if text is None else rows.setdefault(text, len(rows)) for text in previous])
        words = word_vectors(list(rows))
        return cls(said, before % (len(rows) + 1), words, None if vectors is None else meanings_of(vectors))

    def without_meaning(self, samples: Ints) -> int:
        """Counts those of the samples that only their words are known of."""
        if self.meanings is None:
            return len(samples)
        return int((np.count_nonzero(self.meanings, axis=1) == 0)[self.said[samples]].sum())

    def likeness(self, examples: Ints) -> Floats:
        """Gives each sample's likeness, from 0 to 1, to the samples at these places.

        It lies midway between the likeness to the nearest example and the mean over them all, so what the examples
        have in common counts most, and an odd one among them still finds its own.
        """
        alike = self._cosines(self.said[examples])[:, : self.said.max() + 1]
        if self.meanings is not None:
            blend(alike, self.meanings[self.said[examples]], self.meanings)
        context = self._cosines(self.before[examples])[:, self.before]
        alike = alike[:, self.said] * (1 - HISTORY_SHARE + HISTORY_SHARE * context)
        return ((alike.max(0) + alike.mean(0)) / 2).clip(0, 1)

    def _cosines(self, rows: Ints) -> Floats:
        return (self.words @ self.words[rows].T).T.toarray("C")
