"""Holds what the default model learns slots from: the spans of the training split's user turns."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import torch.nn.functional as F
from torch import Tensor

from gisnn.data.corpus import TRAIN, Corpus
from gisnn.inference.batching import tensors
from gisnn.text.keys import Ints, spans
from gisnn.text.tags import tags_of
from gisnn.text.tokens import Tokens


def annotated_rows(corpus: Corpus) -> Ints:
    """Gives the user turns of the training split that have been annotated, with spans or as having none."""
    rows = np.array(sorted(corpus.spans), np.int64)
    return rows[(corpus.split[rows] == TRAIN) & ~corpus.system[rows]]


def slots_of(corpus: Corpus) -> list[str]:
    """Names the slots that can be learned."""
    return sorted({span.label for row in annotated_rows(corpus).tolist() for span in corpus.spans[row]})


@dataclass(frozen=True)
class Tagging:
    """A Tagging holds the right tags of the annotated rows."""

    tags: Ints  # [tokens], row after row
    first: Ints  # [rows] where each row's tags start
    lengths: Ints  # [rows] 0 where the row is not annotated

    @classmethod
    def of(cls, corpus: Corpus, tokens: Tokens, slots: list[str]) -> Self:
        rows, lengths = annotated_rows(corpus), np.zeros(len(corpus.text), np.int64)
        lengths[rows] = np.diff(tokens.offsets)[corpus.text[rows]]
        tags = tags_of(tokens, corpus.text[rows], [corpus.spans[row] for row in rows.tolist()], slots)
        return cls(tags, np.cumsum(lengths) - lengths, lengths)

    def loss(self, scores: Tensor, rows: Ints) -> Tensor:
        """Sums the loss of the rows' tags. `scores` has a line for each token of the annotated ones."""
        (right,) = tensors(scores.device, self.tags[spans(self.first[rows], self.lengths[rows])])
        return F.cross_entropy(scores, right, reduction="sum")
