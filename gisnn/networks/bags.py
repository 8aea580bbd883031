"""The paper's two systems that read the last turn as a set of characters and bigrams: DBN and SLU2."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from gisnn.networks.base import History, Network, Output, Sizes, TurnBags, Turns
from gisnn.networks.layers import Dropout
from gisnn.recipes import Recipe


def present(bags: TurnBags | None, size: int) -> Tensor:
    """[U, size]: 1 where a turn holds the n-gram."""
    assert bags is not None
    counts = bags.offsets.diff()
    owner = torch.repeat_interleave(counts, output_size=len(bags.ids))
    table = torch.zeros(len(counts), size, device=counts.device)
    return table.index_put_((owner, bags.ids), bags.values, accumulate=True).gt_(0)


class DBN(Network):
    """Three sigmoid layers, each pre-trained as a restricted Boltzmann machine, under a softmax."""

    differentiable = False

    def __init__(self, recipe: Recipe, sizes: Sizes) -> None:
        super().__init__()
        self.size = max(sizes.tables["gram"], 1)
        widths = [self.size, recipe.hidden, recipe.hidden // 2, recipe.hidden // 2]
        self.layers = nn.ModuleList(nn.Linear(below, above) for below, above in pairwise(widths))
        self.dropout = Dropout(recipe.dropout)
        self.head = nn.Linear(widths[-1], sizes.intents)

    def encode(self, turns: Turns) -> tuple[Tensor, None]:
        x = present(turns.bags, self.size)
        for layer in self.layers:
            x = torch.sigmoid(layer(self.dropout(x)))
        return x, None

    def decide(self, current: Tensor, history: History) -> Output:
        return Output(self.head(current))


class Trees(Network):
    """Boosted decision trees as tables, so that they are stored and run like any other network."""

    differentiable = False
    gram: Tensor  # [trees, nodes] the n-gram that a node asks about
    branches: Tensor  # [trees, nodes, 2] the next node without it and with it; a leaf leads to itself

    def __init__(self, recipe: Recipe, sizes: Sizes) -> None:
        super().__init__()
        trees, nodes, self.depth = sizes.trees
        self.size = max(sizes.tables["gram"], 1)
        self.register_buffer("gram", torch.zeros(trees, nodes, dtype=torch.long))
        self.register_buffer("branches", torch.zeros(trees, nodes, 2, dtype=torch.long))
        self.value = nn.Parameter(torch.zeros(trees, nodes))
        self.intents = sizes.intents

    def encode(self, turns: Turns) -> tuple[Tensor, None]:
        x = present(turns.bags, self.size).bool()
        trees = torch.arange(len(self.value), device=x.device)
        node = torch.zeros(len(x), len(trees), dtype=torch.long, device=x.device)
        for _ in range(self.depth):
            node = self.branches[trees, node, x.gather(1, self.gram[trees, node]).long()]
        votes = self.value[trees, node]
        if self.intents == 2:  # one tree a round, giving the log-odds
            return torch.stack([torch.zeros_like(votes[:, 0]), votes.sum(1)], 1), None
        return votes.view(len(x), -1, self.intents).sum(1), None

    def decide(self, current: Tensor, history: History) -> Output:
        return Output(current)
