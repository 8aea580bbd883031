"""A linear model over n-grams: alone, and as a second path beside a Gated-ISNN."""

from dataclasses import replace

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gisnn.networks.base import History, Network, Output, Sizes, Turns, mask_of
from gisnn.networks.isnn import ISNN
from gisnn.recipes import Recipe

ROLES = 3
"""An n-gram has one weight in the current turn, one in the previous user turn, and one in other history."""

HISTORY_SHARES = (0.45, 0.3)
"""How much the previous user turn counts beside the current turn, and how much the other history does."""


def history_shares(system: Tensor, depth: Tensor) -> Tensor:
    """[B, H, 2]: how much each history turn counts as the previous user turn, and as other history."""
    real = mask_of(depth, system.shape[1])
    user = real & ~system
    previous = user & (user.cumsum(1) == user.sum(1, keepdim=True))
    other = real & ~previous
    near, far = HISTORY_SHARES
    return torch.stack([near * previous, far * other / other.sum(1, keepdim=True).clamp(min=1).sqrt()], -1)


class Linear(Network):
    mix: Tensor  # weights of the current turn's path and the history's, set by calibration

    def __init__(self, recipe: Recipe, sizes: Sizes) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.zeros(max(sizes.tables["gram"], 1), ROLES * sizes.intents))
        self.bias = nn.Parameter(torch.zeros(sizes.intents))
        self.register_buffer("mix", torch.full((2,), 3.0))

    def encode(self, turns: Turns) -> tuple[Tensor, None]:
        assert turns.bags is not None
        ids, offsets, values = turns.bags.ids, turns.bags.offsets[:-1], turns.bags.values
        return F.embedding_bag(ids, self.weight, offsets, mode="sum", per_sample_weights=values), None

    def decide(self, current: Tensor, history: History) -> Output:
        paths = self.paths(current, history.vectors, history_shares(history.system, history.depth))
        return Output(paths @ self.mix, paths=paths)

    def paths(self, current: Tensor, history: Tensor, shares: Tensor) -> Tensor:
        """[B, C, 2]: the logits from the current turn, and from history turns that count by `shares` [B, H, 2]."""
        intents = len(self.bias)
        by_role = history[..., intents:].unflatten(-1, (ROLES - 1, intents))  # [B, H, 2, C]
        return torch.stack([current[:, :intents] + self.bias, (by_role * shares[..., None]).sum((1, 2))], -1)


class Blend(Network):
    """The default network of release 0.2.0, which stored models still use. It is no longer trained.

    It is the paper's Gated-ISNN plus the linear model, and the gate value scales what the history's n-grams add.
    """

    mix: Tensor  # weights of the network, the current turn's n-grams and the history's

    def __init__(self, recipe: Recipe, sizes: Sizes) -> None:
        super().__init__()
        self.isnn = ISNN(recipe, sizes)
        self.linear = Linear(recipe, sizes)
        self.size = 2 * recipe.hidden
        self.register_buffer("mix", torch.tensor([0.4, 2.0, 2.0]))

    def encode(self, turns: Turns) -> tuple[Tensor, Tensor]:
        r_s, attention = self.isnn.encode(turns)
        return torch.cat([r_s, self.linear.encode(turns)[0]], -1), attention

    def decide(self, current: Tensor, history: History) -> Output:
        deep, wide = (
            network.decide(current[:, part], replace(history, vectors=history.vectors[..., part]))
            for network, part in ((self.isnn, slice(self.size)), (self.linear, slice(self.size, None)))
        )
        assert deep.gate is not None and wide.paths is not None
        now, earlier = wide.paths.unbind(-1)
        paths = torch.stack([deep.logits, now, earlier * deep.gate.mean(-1, keepdim=True)], -1)
        return replace(deep, logits=paths @ self.mix, paths=paths)
