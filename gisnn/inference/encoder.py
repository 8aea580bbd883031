"""Turns texts into a network's inputs.

Scoring, explaining and saving know of tokens only through the `TurnEncoder` and the `Encoded` texts that it gives.
"""

from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from gisnn.inference.batching import tensors
from gisnn.inference.model_file import prefixed, under
from gisnn.networks.base import Layout, Network, TurnBags, Turns
from gisnn.recipes import Recipe
from gisnn.text.keys import Ints, spans
from gisnn.text.known_names import KnownNames
from gisnn.text.tokens import MAX_CHARACTERS, Tokens, tokenize
from gisnn.text.vocabulary import Encoded, Vocabulary, parse

_TOKENS_TOGETHER = {"cpu": 4096, "cuda": 262_144}
_WIDTH, _ROWS = 32, 4  # a grid's sides are multiples of these, since each new shape costs a new kernel


@dataclass(frozen=True)
class TurnEncoder:
    """A TurnEncoder owns a model's tokenising, its character offsets, and the arrays that it needs saved."""

    recipe: Recipe
    vocabulary: Vocabulary

    @property
    def name_lists(self) -> list[str]:
        return list(self.vocabulary.lexicons)

    def tokenize(self, texts: Sequence[str]) -> Tokens:
        return tokenize(texts)

    def encode(self, texts: Sequence[str], folds: Ints | None = None) -> Encoded:
        """In training, `folds` has each text's fold, whose own labelled names it may not see."""
        return self.vocabulary.encode(parse(texts, self.recipe, self.vocabulary.lexicons, self.vocabulary.known, folds))

    def unread(self, text: str) -> int:
        """Counts the characters at the end of a text that are not read."""
        return max(len(text) - MAX_CHARACTERS, 0)

    def pack(self, network: Network, encoded: Encoded, texts: Ints) -> Turns:
        """Lays the `texts`, which are places in `encoded`, end to end in a grid on the network's device."""
        offsets = encoded.tokens.offsets
        lengths = offsets[texts + 1] - offsets[texts]
        starts, shape = _grid(lengths, network.gap)
        places = spans(starts, lengths)
        owner, tokens = np.full(shape, len(texts)), np.zeros(shape, np.int64)
        owner.flat[places] = np.repeat(np.arange(len(texts)), lengths)
        tokens.flat[places] = spans(offsets[texts], lengths)
        device, bags = network.device, None
        if grams := encoded.bags:
            counts = grams.offsets[texts + 1] - grams.offsets[texts]
            at = spans(grams.offsets[texts], counts)
            bags = TurnBags(*tensors(device, grams.ids[at], np.append(0, np.cumsum(counts)), grams.values[at]))
        ids, *layout = tensors(device, encoded.ids[tokens], owner, starts, lengths)
        return Turns(ids, Layout(*layout), bags)

    def vectors(self, network: Network, encoded: Encoded) -> Tensor:
        """Gives a vector for each text."""
        return torch.cat([network.encode(turns)[0] for turns in self._parts(network, encoded)])

    def vectors_and_tags(self, network: Network, encoded: Encoded) -> tuple[Tensor, Tensor]:
        """Gives a vector for each text, and each token's scores for the tags. The network must have slots."""
        vectors, scores = [], []
        for turns in self._parts(network, encoded):
            some, _, tags = network.encode_with_tags(turns)
            assert tags is not None
            vectors.append(some)
            scores.append(tags[turns.layout.filled])
        return torch.cat(vectors), torch.cat(scores)

    def _parts(self, network: Network, encoded: Encoded) -> Iterator[Turns]:
        """Packs the texts in parts that fit the processor's cache."""
        part = encoded.tokens.offsets[:-1] // _TOKENS_TOGETHER[network.device.type]
        cuts = pairwise(np.flatnonzero(np.diff(part, prepend=-1, append=-1)))
        return (self.pack(network, encoded, np.arange(*cut)) for cut in cuts)

    def to_arrays(self) -> dict[str, NDArray]:
        arrays = prefixed("table.", self.vocabulary.tables)
        arrays |= {f"lexicon.{at}": table for at, table in enumerate(self.vocabulary.lexicons.values())}
        if known := self.vocabulary.known:
            arrays |= prefixed("known.", known.to_arrays())
        return arrays | {"rarity": self.vocabulary.rarity}

    @classmethod
    def from_arrays(cls, recipe: Recipe, name_lists: list[str], arrays: Mapping[str, NDArray]) -> Self:
        lexicons = {title: arrays[f"lexicon.{at}"] for at, title in enumerate(name_lists)}
        known = KnownNames.from_arrays(own, len(lexicons)) if (own := under("known.", arrays)) else None
        return cls(recipe, Vocabulary(under("table.", arrays), arrays["rarity"], lexicons, known))


def _grid(lengths: Ints, gap: int) -> tuple[Ints, tuple[int, int]]:
    """Gives each turn's first place, and the grid's shape. Turns keep their order, with empty places between."""
    edges = np.append(0, np.cumsum(lengths + gap))
    width = -(-(int(lengths.max()) + gap + 1) // _WIDTH) * _WIDTH
    if edges[-1] > 16 * _WIDTH:
        width = max(width, 2 * _WIDTH)
    listed, firsts = edges.tolist(), [0]
    while firsts[-1] < len(lengths):
        firsts.append(bisect_right(listed, listed[firsts[-1]] + width - 1) - 1)
    rows = len(firsts) - 1
    origins = np.arange(rows) * width + 1 - edges[firsts[:-1]]
    starts = edges[:-1] + np.repeat(origins, np.diff(firsts))
    return starts, (rows if rows < _ROWS else -(-rows // _ROWS) * _ROWS, width)
