"""Holds the recurrent and convolutional systems that the paper compares with (section 4.2)."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from gisnn.networks.base import History, Layout, Network, Output, Sizes, TurnBags, Turns, mask_of
from gisnn.networks.layers import AttentiveEncoder, Convolution, Dropout, Embedder, Recurrent, Speakers, final_states
from gisnn.recipes import Recipe


def _head(size: int, recipe: Recipe, sizes: Sizes) -> nn.Module:
    return nn.Sequential(Dropout(recipe.dropout), nn.Linear(size, sizes.intents))


class AttentionRNN(Network):
    """This is a BiLSTM with attention over the last turn alone."""

    def __init__(self, recipe: Recipe, sizes: Sizes) -> None:
        super().__init__()
        self.embed = Embedder(recipe, sizes)
        self.encoder = AttentiveEncoder(self.embed.size, recipe.hidden)
        self.head = _head(2 * recipe.hidden, recipe, sizes)

    def encode(self, turns: Turns) -> tuple[Tensor, Tensor]:
        return self.encoder(self.embed(turns), turns.layout)


class DEN(Network):
    """This joins a GRU, an LSTM and a CNN over the last turn."""

    gap = Convolution.gap

    def __init__(self, recipe: Recipe, sizes: Sizes) -> None:
        super().__init__()
        self.embed = Embedder(recipe, sizes)
        self.gru = Recurrent(self.embed.size, recipe.hidden, nn.GRU)
        self.lstm = Recurrent(self.embed.size, recipe.hidden)
        self.cnn = Convolution(self.embed.size, recipe.hidden)
        self.head = _head(4 * recipe.hidden + self.cnn.size, recipe, sizes)

    def encode(self, turns: Turns) -> tuple[Tensor, None]:
        x, layout = self.embed(turns), turns.layout
        recurrent = [final_states(layer(x, layout), layout) for layer in (self.gru, self.lstm)]
        return torch.cat([*recurrent, self.cnn(x, layout)], -1), None


class CNNLSTM(Network):
    """A CNN encodes each turn, an LSTM reads the history's turns, and its state joins the current turn."""

    gap = Convolution.gap

    def __init__(self, recipe: Recipe, sizes: Sizes) -> None:
        super().__init__()
        self.embed = Embedder(recipe, sizes)
        self.cnn = Convolution(self.embed.size, recipe.hidden)
        self.speakers = Speakers(self.cnn.size)
        self.lstm = Recurrent(self.cnn.size, recipe.hidden)
        self.head = _head(self.cnn.size + 2 * recipe.hidden, recipe, sizes)

    def encode(self, turns: Turns) -> tuple[Tensor, None]:
        return self.cnn(self.embed(turns), turns.layout), None

    def decide(self, current: Tensor, history: History) -> Output:
        context = final_states(self.lstm(self.speakers(history), history.layout), history.layout)
        return Output(self.head(torch.cat([current, context], -1)))


class HierarchicalLSTM(Network):
    """One BiLSTM reads each turn's tokens, and another reads all the turns, the current one last."""

    def __init__(self, recipe: Recipe, sizes: Sizes) -> None:
        super().__init__()
        self.embed = Embedder(recipe, sizes)
        self.turn_lstm = Recurrent(self.embed.size, recipe.hidden)
        self.speakers = Speakers(2 * recipe.hidden)
        self.dialogue_lstm = Recurrent(2 * recipe.hidden, recipe.hidden)
        self.head = _head(2 * recipe.hidden, recipe, sizes)

    def encode(self, turns: Turns) -> tuple[Tensor, None]:
        return final_states(self.turn_lstm(self.embed(turns), turns.layout), turns.layout), None

    def decide(self, current: Tensor, history: History) -> Output:
        turns = torch.cat([self.speakers(history), current[:, None]], 1)  # [B, H + 1, D]
        is_history = mask_of(history.depth, turns.shape[1])
        turns = torch.where(is_history[..., None], turns, current[:, None])
        layout = Layout.a_row_each(history.depth + 1, turns.shape[1])
        return Output(self.head(final_states(self.dialogue_lstm(turns, layout), layout)))


def present(bags: TurnBags | None, size: int) -> Tensor:
    """Gives [U, size], with 1 where a turn holds the n-gram."""
    assert bags is not None
    counts = bags.offsets.diff()
    owner = torch.repeat_interleave(counts, output_size=len(bags.ids))
    table = torch.zeros(len(counts), size, device=counts.device)
    return table.index_put_((owner, bags.ids), bags.values, accumulate=True).gt_(0)


class DBN(Network):
    """The last turn's characters and bigrams pass three sigmoid layers, each pre-trained as a Boltzmann machine."""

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


class Trees(Network):
    """SLU2's boosted trees over the same n-grams are kept as tables, and so stored and run like any network."""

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
        self.intents, self.head = sizes.intents, nn.Identity()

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
