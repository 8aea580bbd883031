"""Runs a network on samples: each distinct turn is encoded once, packed end to end with the others."""

from bisect import bisect_right
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from gisnn.data.corpus import Corpus
from gisnn.networks.base import History, Layout, Network, Output, TurnBags, Turns
from gisnn.text.keys import Ints, spans
from gisnn.text.vocabulary import Encoded

_TOKENS_TOGETHER = {"cpu": 4096, "cuda": 262_144}
_WIDTH, _ROWS = 32, 4  # a grid's sides are multiples of these, since each new shape costs a new kernel


@dataclass(frozen=True)
class Samples:
    """Samples as places in a list of their distinct texts."""

    texts: Ints  # places in `Corpus.texts`
    current: Ints  # [B]
    history: Ints  # [B, H], H at least 1
    depth: Ints  # [B]
    system: NDArray[np.bool_]  # [B, H]

    def take(self, places: Ints) -> "Samples":
        return Samples(self.texts, self.current[places], self.history[places], self.depth[places], self.system[places])

    def without_history(self) -> "Samples":
        return Samples(self.texts, self.current, self.history[:, :1], np.zeros_like(self.depth), self.system[:, :1])

    def each_turn_removed(self) -> tuple["Samples", Ints, Ints]:
        """Makes a sample for each history turn, without that turn, and gives its original's place and the turn's.

        No turn from further back takes the place of the one removed.
        """
        width = self.history.shape[1]
        sample, turn = np.nonzero(np.arange(width) < self.depth[:, None])
        kept = sample[:, None], np.minimum(np.arange(width) + (np.arange(width) >= turn[:, None]), width - 1)
        shorter = Samples(
            self.texts, self.current[sample], self.history[kept], self.depth[sample] - 1, self.system[kept]
        )
        return shorter, sample, turn


def samples_at(corpus: Corpus, rows: Ints, window: int) -> Samples:
    history, depth = corpus.history(rows, window)
    if not history.shape[1]:
        history = rows[:, None]
    texts, places = np.unique(corpus.text[np.column_stack([rows, history])], return_inverse=True)
    return Samples(texts, places[:, 0], places[:, 1:], depth, corpus.system[history])


def pack_turns(network: Network, encoded: Encoded, texts: Ints) -> Turns:
    """`texts` are places in `encoded`."""
    offsets = encoded.parsed.tokens.offsets
    lengths = offsets[texts + 1] - offsets[texts]
    starts, shape = _pack(lengths, network.gap)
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


def encode_all(network: Network, encoded: Encoded) -> Tensor:
    """A vector for each text, computed in parts that fit the processor's cache."""
    offsets = encoded.parsed.tokens.offsets
    part = offsets[:-1] // _TOKENS_TOGETHER[network.device.type]
    cuts = pairwise(np.flatnonzero(np.diff(part, prepend=-1, append=-1)))
    return torch.cat([network.encode(pack_turns(network, encoded, np.arange(*cut)))[0] for cut in cuts])


def decide(network: Network, vectors: Tensor, samples: Samples, forced_gate: float | None = None) -> Output:
    """`vectors` has a row for each of `samples.texts`."""
    current, history, depth, system = tensors(
        vectors.device, samples.current, samples.history.ravel(), samples.depth, samples.system
    )
    earlier = vectors.index_select(0, history).view(*system.shape, -1)
    return network.decide(vectors.index_select(0, current), History(earlier, depth, system, forced_gate))


def tensors(device: torch.device, *arrays: NDArray) -> list[Tensor]:
    return [torch.from_numpy(array).to(device, non_blocking=True) for array in arrays]


def _pack(lengths: Ints, gap: int) -> tuple[Ints, tuple[int, int]]:
    """Each turn's first place, and the grid's shape. Turns keep their order, with an empty place on each side."""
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
