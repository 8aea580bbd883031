"""Turns texts into a network's inputs.

Scoring, explaining and saving know of tokens only through the `TurnEncoder` and the `Encoded` texts that it gives.
"""

from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from gisnn.inference.batching import tensors
from gisnn.inference.model_file import prefixed, under
from gisnn.networks.base import Layout, Network, TurnBags, Turns
from gisnn.pretrained import Pin
from gisnn.pretrained.uses import FineTuned, Frozen
from gisnn.recipes import Recipe
from gisnn.text.keys import Bools, Ints, spans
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
    frozen: Frozen | None = None
    tuned: FineTuned | None = None

    @property
    def pin(self) -> Pin | None:
        """Names the pretrained encoder, if there is one."""
        return self.frozen.pretrained.pin if self.frozen else self.tuned.pin if self.tuned else None

    @property
    def fine_tuned(self) -> bool:
        return self.tuned is not None

    def remembering(self) -> Self:
        """Gives a copy for work that reads the same few thousand texts again and again, and is then dropped."""
        return replace(self, tuned=self.tuned and replace(self.tuned, remembered={}))

    @property
    def name_lists(self) -> list[str]:
        return list(self.vocabulary.lexicons)

    def tokenize(self, texts: Sequence[str]) -> Tokens:
        return tokenize(texts)

    def encode(self, texts: Sequence[str], folds: Ints | None = None) -> Encoded:
        """In training, `folds` has each text's fold, whose own labelled names it may not see."""
        vocabulary = self.vocabulary
        encoded = vocabulary.encode(parse(texts, self.recipe, vocabulary.lexicons, vocabulary.known, folds))
        return replace(encoded, vectors=self.frozen.vectors(texts)) if self.frozen else encoded

    def unread(self, text: str) -> int:
        """Counts the characters at the end of a text that are not read."""
        return max(len(text) - MAX_CHARACTERS, 0)

    def pack(
        self,
        network: Network,
        encoded: Encoded,
        texts: Ints,
        *,
        presence: Tensor | None = None,
        learned: Bools | None = None,
    ) -> Turns:
        """Lays the `texts`, which are places in `encoded`, end to end in a grid on the network's device.

        `presence` has a number for each of their tokens. `learned` marks the texts from which an encoder is fine-tuned.
        """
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
        ids, filled, *layout = tensors(device, encoded.ids[tokens], places, owner, starts, lengths)

        def laid_out(values: Tensor) -> Tensor:
            return values.new_zeros(owner.size, *values.shape[1:]).index_copy(0, filled, values).unflatten(0, shape)

        turns = Turns(ids, Layout(*layout), bags, None if presence is None else laid_out(presence))
        if self.frozen and presence is None:
            assert encoded.vectors is not None
            return replace(turns, vectors=tensors(device, encoded.vectors[texts])[0].float())
        said = [encoded.tokens.texts[text] for text in texts.tolist()] if self.pin else []
        if self.frozen and presence is not None:
            return replace(turns, vectors=self.frozen.varied(said, presence))
        if tuned := self.tuned:
            states = tuned.states(said, learned) if presence is None else tuned.transformer.read(said, presence)[0]
            return replace(turns, states=laid_out(states))
        return turns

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
        arrays: dict[str, NDArray] = prefixed("table.", self.vocabulary.tables)
        arrays |= {f"lexicon.{at}": table for at, table in enumerate(self.vocabulary.lexicons.values())}
        if known := self.vocabulary.known:
            arrays |= prefixed("known.", known.to_arrays())
        if self.frozen:
            arrays["centre"] = self.frozen.centre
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
