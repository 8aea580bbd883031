"""Teaches the two taggers of a default model with slots: the network's head, and the linear one."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
import torch.nn.functional as F
from scipy import sparse
from torch import Tensor

from gisnn.data.corpus import Corpus
from gisnn.inference.batching import tensors
from gisnn.networks.base import Layout
from gisnn.networks.tagger import LinearTagger
from gisnn.text.keys import Floats, Ints, spans
from gisnn.text.tags import tag_probabilities, tags_of
from gisnn.text.tokens import Tokens
from gisnn.text.vocabulary import Encoded
from gisnn.training.names import annotated_rows

_HEAD_WEIGHT = 0.3  # of each token's loss, beside a sample's for its intent
_EPOCHS, _STEPS_AN_EPOCH, _RATE, _DROPOUT = 6, 60, 0.3, 0.2
_MARGIN = 2.0  # by which the linear tagger's right tags should lead


@dataclass(frozen=True)
class Tagging:
    """A Tagging holds the right tags of the annotated rows of a corpus, or of one of its variants."""

    corpus: Corpus
    tags: Ints  # [tokens], row after row
    first: Ints  # [rows] where each row's tags start
    lengths: Ints  # [rows] 0 where the row is not annotated

    @classmethod
    def of(cls, corpus: Corpus, tokens: Tokens, slots: list[str]) -> Self:
        rows, lengths = annotated_rows(corpus), np.zeros(len(corpus.text), np.int64)
        lengths[rows] = np.diff(tokens.offsets)[corpus.text[rows]]
        tags = tags_of(tokens, corpus.text[rows], [corpus.spans[row] for row in rows.tolist()], slots)
        return cls(corpus, tags, np.cumsum(lengths) - lengths, lengths)

    def at(self, rows: Ints) -> Ints:
        return self.tags[spans(self.first[rows], self.lengths[rows])]

    def loss(self, scores: Tensor, layout: Layout, turns: Ints, rows: Ints) -> Tensor:
        """Gives the head's loss a sample. The `rows` are those `turns` of the layout of `scores` [R, W, tags]."""
        places = spans(layout.starts.cpu().numpy()[turns], self.lengths[rows])
        at, right = tensors(scores.device, places, self.at(rows))
        loss = F.cross_entropy(scores.flatten(0, 1).index_select(0, at), right, reduction="sum")
        return _HEAD_WEIGHT * loss / len(rows)


def tagging_for(taggings: Sequence[Tagging], epochs_left: int) -> Tagging:
    """Takes the variants in turn, so that the last epoch reads the corpus as it is."""
    return taggings[epochs_left % len(taggings)]


def fit_tagger(
    tagger: LinearTagger, taggings: Sequence[Tagging], encoded: Encoded, intents: Ints, rng: np.random.Generator
) -> None:
    """Fits the linear tagger by AdaGrad, on the CPU, where only the weights in use need be touched.

    `intents` has one for each row.
    """
    weight = np.zeros(tagger.weight.shape, np.float32)
    squares = np.full_like(weight, 0.1)
    annotated = np.flatnonzero(taggings[0].lengths)
    batch = int(np.clip(len(annotated) // _STEPS_AN_EPOCH, 8, 1024))
    for left in reversed(range(_EPOCHS)):
        tagging = tagging_for(taggings, left)
        for rows in np.split(rng.permutation(annotated), range(batch, len(annotated), batch)):
            features = tagger.features(encoded, tagging.corpus.text[rows], intents[rows])
            used, matrix = _with_dropout(features, len(weight), rng)
            gradient = matrix.T @ _misfit(matrix @ weight[used], tagging.at(rows), tagging.lengths[rows])
            squares[used] = total = squares[used] + gradient**2
            weight[used] -= _RATE * gradient / np.sqrt(total)
    with torch.no_grad():
        tagger.weight.copy_(torch.from_numpy(weight))


def _with_dropout(features: Ints, size: int, rng: np.random.Generator) -> tuple[Ints, sparse.csr_matrix]:
    """Gives the features that are in use, and a matrix with a row for each token and a column for each of those."""
    used, places = np.flatnonzero(np.bincount(features.ravel())), np.empty(size, np.int32)
    places[used] = np.arange(len(used))
    values = (rng.random(features.size, np.float32) >= _DROPOUT) / np.float32(1 - _DROPOUT)
    starts = np.arange(len(features) + 1) * features.shape[1]
    return used, sparse.csr_matrix((values, places[features.ravel()], starts), (len(features), len(used)))


def _misfit(scores: Floats, tags: Ints, lengths: Ints) -> Floats:
    """Gives the gradient, by the scores, of the right tags' negative log-likelihood."""
    right = np.arange(len(tags)), tags
    scores[right] -= _MARGIN
    gradient = tag_probabilities(scores, lengths)
    gradient[right] -= 1
    return gradient
