"""Holds the parts that the networks share. None lets padding, or one turn, reach another turn's result."""

from typing import Self

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gisnn.networks.base import History, Layout, Sizes, Turns
from gisnn.recipes import Recipe
from gisnn.text.vocabulary import NAME_MARKS


class Embedder(nn.Module):
    """Joins a token's vector to its final's (equations 2 to 5). The default model adds bigrams and names."""

    def __init__(self, recipe: Recipe, sizes: Sizes) -> None:
        super().__init__()
        widths = {"token": recipe.token_size, "final": recipe.final_size, "bigram": recipe.bigram_size}
        self.tables = nn.ModuleDict(
            {name: _table(sizes.tables[name] + 1, width) for name, width in widths.items() if width}
        )
        self.names = _table(sizes.kinds_of_name * NAME_MARKS, recipe.name_size) if sizes.kinds_of_name else None
        self.size = sum(widths.values()) + (recipe.name_size if self.names else 0)
        self.dropout = Dropout(recipe.dropout)

    def table(self, channel: str) -> Tensor:
        return self.tables.get_parameter(f"{channel}.weight")

    def forward(self, turns: Turns) -> Tensor:
        parts = [table(turns.ids[..., at]) for at, table in enumerate(self.tables.values())]
        if self.names:
            parts.append(self.names(turns.ids[..., len(parts) :]).sum(2))
        x = self.dropout(torch.cat(parts, -1))  # [R, W, size]
        return x if turns.presence is None else x * turns.presence[..., None]


def _table(rows: int, width: int) -> nn.Embedding:
    """Makes a table without nn.Embedding's own initialiser, which adds a second of imports to loading a model."""
    return nn.Embedding.from_pretrained(torch.empty(rows, width).uniform_(-0.2, 0.2), freeze=False)


class Dropout(nn.Dropout):
    """Draws its mask with `rand_like`, which makes it three times as fast as nn.Dropout on a CPU."""

    def forward(self, input: Tensor) -> Tensor:
        if not self.training or not self.p:
            return input
        return input * torch.rand_like(input).ge_(self.p).div_(1 - self.p)


class Recurrent(nn.Module):
    """This is a bidirectional layer (equations 6 to 8) that forgets its state at every empty place.

    One extra input marks those places, and its huge negative weights shut the first two gates there. An LSTM's
    state is then exactly zero, as at the start of a sequence (a GRU's is a learned constant). So turns can be
    packed end to end, with next to no padding, into the few regular shapes on which oneDNN and cuDNN are fast.
    """

    def __init__(self, size: int, hidden: int, cell: type[nn.LSTM | nn.GRU] = nn.LSTM) -> None:
        super().__init__()
        self.cell = cell(size + 1, hidden, batch_first=True, bidirectional=True)
        for name, weight in self.cell.named_parameters():
            if name.startswith("weight_ih"):
                nn.init.constant_(weight[: 2 * hidden, -1], -1e5)  # shut gates get no gradient, so this stays

    def train(self, mode: bool = True) -> Self:
        # cuDNN refuses attribution's backward pass in eval mode. The layer has no dropout, so the mode is free.
        return super().train(True)

    def forward(self, x: Tensor, layout: Layout) -> Tensor:
        filled = layout.filled[..., None]
        x = torch.cat([x * filled, ~filled], -1)
        if not x.is_cuda:
            return self.cell(x)[0]  # [R, W, 2 hidden]
        with torch.autocast("cuda", enabled=False):  # it would run cuDNN in float16, where those weights overflow
            return self.cell(x.float())[0]


def final_states(states: Tensor, layout: Layout) -> Tensor:
    """Gives each direction's state once it has read the whole sequence, or zero for an empty one."""
    ahead, back = states.flatten(0, 1).chunk(2, -1)
    ends = layout.starts + (layout.lengths - 1).clamp(min=0)
    return torch.cat([ahead[ends], back[layout.starts]], -1) * (layout.lengths > 0)[:, None]


class AttentiveEncoder(nn.Module):
    """Averages a BiLSTM's states by attention (equations 6 to 11). An empty sequence gives zero."""

    def __init__(self, size: int, hidden: int) -> None:
        super().__init__()
        self.lstm = Recurrent(size, hidden)
        self.project = nn.Linear(2 * hidden, 2 * hidden)
        self.context = nn.Linear(2 * hidden, 1, bias=False)

    def forward(self, x: Tensor, layout: Layout) -> tuple[Tensor, Tensor]:
        return self.attend(self.lstm(x, layout), layout)

    def attend(self, h: Tensor, layout: Layout) -> tuple[Tensor, Tensor]:
        u = _tanh(self.project(h))
        score = self.context(u).squeeze(-1).float()  # [R, W]
        weight = torch.exp(score - layout.reduce(score.detach(), "amax")[layout.owner])
        alpha = weight / layout.reduce(weight)[layout.owner] * layout.filled  # a softmax within each sequence
        return layout.reduce(alpha[..., None] * h)[:-1], alpha


def _tanh(x: Tensor) -> Tensor:
    """Gives tanh, and may overwrite `x`. Scoring goes by the sigmoid, which torch computes far faster on some CPUs."""
    return torch.tanh(x) if torch.is_grad_enabled() else x.mul_(2).sigmoid_().mul_(2).sub_(1)


class Convolution(nn.Module):
    """Takes filters of widths 2, 3 and 4, each at its maximum over the turn."""

    gap = 3

    def __init__(self, size: int, filters: int) -> None:
        super().__init__()
        self.filters = nn.ModuleList(nn.Conv1d(size, filters, width) for width in (2, 3, 4))
        self.size = 3 * filters

    def forward(self, x: Tensor, layout: Layout) -> Tensor:
        padded = F.pad((x * layout.filled[..., None]).transpose(1, 2), (0, self.gap))
        maps = torch.cat([filters(padded)[..., : x.shape[1]] for filters in self.filters], 1)
        return F.relu(layout.reduce(maps.transpose(1, 2), "amax")[:-1])


class Speakers(nn.Module):
    """Marks the history's system turns with a learned vector. Users' turns, all the paper has, are unchanged."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.system = nn.Parameter(torch.zeros(size))

    def forward(self, history: History) -> Tensor:
        return history.vectors + history.system[..., None] * self.system
