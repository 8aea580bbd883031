"""The recurrent and convolutional systems that the paper compares with (section 4.2)."""

import torch
from torch import Tensor, nn

from gisnn.networks.base import History, Layout, Network, Output, Sizes, Turns, mask_of
from gisnn.networks.layers import (
    AttentiveEncoder,
    Convolution,
    Dropout,
    Embedder,
    Recurrent,
    Speakers,
    final_states,
)
from gisnn.recipes import Recipe


def _head(size: int, recipe: Recipe, sizes: Sizes) -> nn.Module:
    return nn.Sequential(Dropout(recipe.dropout), nn.Linear(size, sizes.intents))


class AttentionRNN(Network):
    """A BiLSTM with attention over the last turn alone."""

    def __init__(self, recipe: Recipe, sizes: Sizes) -> None:
        super().__init__()
        self.embed = Embedder(recipe, sizes)
        self.encoder = AttentiveEncoder(self.embed.size, recipe.hidden)
        self.head = _head(2 * recipe.hidden, recipe, sizes)

    def encode(self, turns: Turns) -> tuple[Tensor, Tensor]:
        return self.encoder(self.embed(turns), turns.layout)

    def decide(self, current: Tensor, history: History) -> Output:
        return Output(self.head(current))


class DEN(Network):
    """A GRU, an LSTM and a CNN over the last turn, joined."""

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

    def decide(self, current: Tensor, history: History) -> Output:
        return Output(self.head(current))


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
    """One BiLSTM over each turn's tokens, and another over all the turns, the current one last."""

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
