"""Defines what every network takes and gives.

Shapes: U turns packed into R rows of W places; B samples with up to H history turns; D a turn vector's size;
C intents.
"""

from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor, nn


@dataclass(frozen=True)
class Sizes:
    """Holds the sizes that come from the training data."""

    intents: int
    tables: dict[str, int]
    name_lists: int
    trees: tuple[int, int, int] = (0, 0, 0)  # how many, nodes in each, depth
    slots: int = 0
    vector: int = 0  # the width of a frozen encoder's vector for a turn
    state: int = 0  # the width of a fine-tuned encoder's state for a token

    @property
    def kinds_of_name(self) -> int:
        """Counts the sets of marks that names get. With slots, `KnownNames` adds two for a list and one for a slot."""
        return 3 * self.name_lists + self.slots if self.slots else self.name_lists


@dataclass(frozen=True)
class TurnBags:
    """Holds the turns' n-grams, in the form that `embedding_bag` takes."""

    ids: Tensor  # [G]
    offsets: Tensor  # [U + 1]
    values: Tensor  # [G]


@dataclass(frozen=True)
class Layout:
    """A Layout says where U sequences lie in a grid. A row may hold several, with empty places between them."""

    owner: Tensor  # [R, W] the sequence at each place, or U where there is none
    starts: Tensor  # [U] counted row by row
    lengths: Tensor  # [U]

    @classmethod
    def a_row_each(cls, lengths: Tensor, width: int) -> Self:
        rows = torch.arange(len(lengths), device=lengths.device)
        return cls(torch.where(mask_of(lengths, width), rows[:, None], len(rows)), rows * width, lengths)

    @property
    def filled(self) -> Tensor:
        return self.owner < len(self.lengths)

    def reduce(self, values: Tensor, how: str = "sum") -> Tensor:
        """Reduces [R, W, …] to [U + 1, …], by "sum" or "amax". The last row gathers the empty places."""
        owner, values = self.owner.flatten(), values.flatten(0, 1).float()
        result = values.new_zeros(len(self.lengths) + 1, *values.shape[1:])
        if how == "sum":
            return result.index_add_(0, owner, values)
        owner = owner.view(-1, *[1] * (values.dim() - 1)).expand_as(values)
        return result.scatter_reduce_(0, owner, values, how, include_self=False)


@dataclass(frozen=True)
class Turns:
    ids: Tensor  # [R, W, channels]
    layout: Layout
    bags: TurnBags | None = None
    presence: Tensor | None = None  # [R, W] scales each token's embedding; attribution varies it
    vectors: Tensor | None = None  # [U, E] from a frozen encoder
    states: Tensor | None = None  # [R, W, E] from a fine-tuned one


@dataclass(frozen=True)
class History:
    vectors: Tensor  # [B, H, D], oldest first
    depth: Tensor  # [B] how many of the H are real
    system: Tensor  # [B, H]
    forced_gate: float | None = None  # stands in for every value of f_M, to ask what if

    @property
    def layout(self) -> Layout:
        return Layout.a_row_each(self.depth, self.system.shape[1])


@dataclass(frozen=True)
class Output:
    logits: Tensor  # [B, C]
    aux_logits: Tensor | None = None  # [B, C]
    gate: Tensor | None = None  # [B, D] f_M
    turn_attention: Tensor | None = None  # [B, H]
    paths: Tensor | None = None  # [B, C, P] where the logits are a weighted sum of P paths


class Network(nn.Module):
    """A Network works in two steps, so that a turn is encoded once however many samples it appears in."""

    head: nn.Module
    differentiable = True
    gap = 1  # empty places that it needs between packed turns

    def encode(self, turns: Turns) -> tuple[Tensor, Tensor | None]:
        """Gives a vector for each turn [U, D], and the word-level attention [R, W] if there is any."""
        raise NotImplementedError

    def encode_with_tags(self, turns: Turns) -> tuple[Tensor, Tensor | None, Tensor | None]:
        """Gives what `encode` does and, if the network has slots, each token's scores for the tags [R, W, tags]."""
        return *self.encode(turns), None

    def decide(self, current: Tensor, history: History) -> Output:
        """Gives the logits of each sample. A network that reads no history needs only its `head`."""
        return Output(self.head(current))

    @property
    def device(self) -> torch.device:
        return next(iter(self.parameters())).device


def mask_of(lengths: Tensor, width: int) -> Tensor:
    return torch.arange(width, device=lengths.device) < lengths[:, None]
