"""Holds a linear model over n-grams and any frozen encoder's vector, which runs alone or beside a Gated-ISNN."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gisnn.linear.features import SOURCES, turn_shares
from gisnn.networks.base import History, Network, Output, Sizes, Turns, mask_of
from gisnn.recipes import Recipe


def history_shares(system: Tensor, depth: Tensor) -> Tensor:
    """Gives [B, H, 2]: how much each history turn counts as the previous user turn, and as other history."""
    return torch.stack(turn_shares(system, mask_of(depth, system.shape[1])), -1)


class Linear(Network):
    mix: Tensor  # weights of the current turn's path and the history's, set by calibration

    def __init__(self, recipe: Recipe, sizes: Sizes) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.zeros(max(sizes.tables["gram"], 1), SOURCES * sizes.intents))
        self.dense = nn.Parameter(torch.zeros(sizes.vector, SOURCES * sizes.intents)) if sizes.vector else None
        self.bias = nn.Parameter(torch.zeros(sizes.intents))
        self.register_buffer("mix", torch.full((2,), 3.0))

    def encode(self, turns: Turns) -> tuple[Tensor, None]:
        assert turns.bags is not None
        ids, offsets, values = turns.bags.ids, turns.bags.offsets[:-1], turns.bags.values
        grams = F.embedding_bag(ids, self.weight, offsets, mode="sum", per_sample_weights=values)
        if self.dense is None:
            return grams, None
        assert turns.vectors is not None
        return grams + turns.vectors @ self.dense, None

    def decide(self, current: Tensor, history: History) -> Output:
        paths = self.paths(current, history.vectors, history_shares(history.system, history.depth))
        return Output(paths @ self.mix, paths=paths)

    def paths(self, current: Tensor, history: Tensor, shares: Tensor) -> Tensor:
        """Gives logits [B, C, 2] from the current turn, and from history turns that count by `shares` [B, H, 2]."""
        intents = len(self.bias)
        by_source = history[..., intents:].unflatten(-1, (SOURCES - 1, intents))  # [B, H, 2, C]
        return torch.stack([current[:, :intents] + self.bias, (by_source * shares[..., None]).sum((1, 2))], -1)
