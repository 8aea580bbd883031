"""Runs a network on samples, so that each distinct turn is encoded only once."""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from gisnn.data.corpus import Corpus
from gisnn.networks.base import History, Network, Output
from gisnn.text.keys import Ints


@dataclass(frozen=True)
class Samples:
    """Samples are given as places in a list of their distinct texts."""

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


def decide(network: Network, vectors: Tensor, samples: Samples, forced_gate: float | None = None) -> Output:
    """Runs the network on the samples. `vectors` has a row for each of `samples.texts`."""
    current, history, depth, system = tensors(
        vectors.device, samples.current, samples.history.ravel(), samples.depth, samples.system
    )
    earlier = vectors.index_select(0, history).view(*system.shape, -1)
    return network.decide(vectors.index_select(0, current), History(earlier, depth, system, forced_gate))


def tensors(device: torch.device, *arrays: NDArray) -> list[Tensor]:
    return [torch.from_numpy(array).to(device, non_blocking=True) for array in arrays]
