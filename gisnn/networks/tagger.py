"""Holds a linear tagger over each token's neighbours, which runs beside the network's tagging head.

It is a conditional random field whose only transitions are the rules of `text.tags`. It also reads the turn's intent,
and that is how the history reaches the spans.
"""

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gisnn.networks.base import Sizes
from gisnn.text.keys import Ints, spans
from gisnn.text.tags import tag_count
from gisnn.text.vocabulary import NAME_MARKS, Encoded

_NEIGHBOURS = {"token": (-2, -1, 0, 1, 2), "final": (), "bigram": (-1, 0, 1, 2)}  # a bigram ends at its token
_REACH = 6  # distances from a text's ends are told apart below this
_MOST_WEIGHTS = 4_000_000  # beyond this, features share weights


class LinearTagger(nn.Module):
    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        self.channels = [(sizes.tables[name] + 2, near) for name, near in _NEIGHBOURS.items() if name in sizes.tables]
        self.marks, self.intents = sizes.kinds_of_name * NAME_MARKS + 1, sizes.intents
        count = sum(size * len(near) for size, near in self.channels) + 2 * self.channels[0][0] + _REACH**2
        count += 6 * self.marks * (sizes.kinds_of_name - sizes.slots + 1)
        tags = tag_count(sizes.slots)
        self.weight = nn.Parameter(torch.zeros(min(count, _MOST_WEIGHTS // tags) + sizes.intents, tags))

    def features(self, encoded: Encoded, texts: Ints, intents: Ints) -> Ints:
        """Gives rows of `weight` [tokens, features] for the tokens of `texts`, each text having one of `intents`."""
        offsets = encoded.tokens.offsets
        lengths = offsets[texts + 1] - offsets[texts]
        ids, before = encoded.ids[spans(offsets[texts], lengths)].T + 1, spans(np.zeros_like(lengths), lengths)
        after, at = np.repeat(lengths, lengths) - 1 - before, np.arange(len(before))

        def neighbour(column: Ints, step: int) -> Ints:
            return np.roll(column, -step) * ((before + step >= 0) & (after - step >= 0))

        columns = [(_REACH**2, np.minimum(before, _REACH - 1) * _REACH + np.minimum(after, _REACH - 1))]
        columns += [(self.channels[0][0], ids[0, end]) for end in (at - before, at + after)]
        for column, (size, near) in zip(ids, self.channels, strict=False):
            columns += [(size, neighbour(column, step)) for step in near]
        for column in ids[len(self.channels) :]:
            columns += [(self.marks, neighbour(column, step)) for step in (-1, 1)]
            columns.append((4 * self.marks, 4 * column + 2 * (before == 0) + (after == 0)))
        sizes, values = zip(*columns, strict=True)
        shared = len(self.weight) - self.intents
        rows = np.stack([*values, np.repeat(intents, lengths)], 1) + np.cumsum([0, *sizes])
        if sum(sizes) > shared:
            rows[:, :-1] %= shared
            rows[:, -1] -= sum(sizes) - shared
        return rows

    def forward(self, features: Tensor) -> Tensor:
        return F.embedding_bag(features, self.weight, mode="sum")  # [tokens, tags]
