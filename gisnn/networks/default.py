"""Holds the default model's network, which is built so that its attention and its gate show what decided.

It is a Gated-ISNN in which history turns do not read each other. A turn's text reaches the prediction only in
proportion to its turn attention, and only through the gate. A linear model over n-grams runs beside it, and what
the history's n-grams add is weighted by the same attention and the same gate.

A pretrained encoder reads each turn by itself, so all that holds with one too. A frozen encoder adds its vector to
the turn's, and to the linear model's features. A fine-tuned one adds to each token's state, under the word attention.
"""

from dataclasses import replace

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gisnn.linear.features import HISTORY_SHARES
from gisnn.networks.base import History, Network, Output, Sizes, Turns, mask_of
from gisnn.networks.isnn import ISNN
from gisnn.networks.layers import AttentiveEncoder, Dropout, Embedder, Speakers
from gisnn.networks.linear import Linear
from gisnn.networks.tagger import LinearTagger
from gisnn.recipes import Recipe
from gisnn.text.tags import tag_count

_FADING = 0.7  # before training, each step back lowers a turn's attention score by this much
_STATE_LENGTH = 3  # an encoder's states are scaled to this, so that a step of training moves them as it does embeddings


class DirectISNN(Network):
    """Turn attention averages the turns' own vectors, where the paper's averages a BiLSTM's states over them.

    That BiLSTM gathers the whole history into its last state, so attention to the last turn says nothing.
    """

    def __init__(self, recipe: Recipe, sizes: Sizes) -> None:
        super().__init__()
        size, hidden = 2 * recipe.hidden, recipe.hidden
        self.embed = Embedder(recipe, sizes)
        self.turn_encoder = AttentiveEncoder(self.embed.size + (size if sizes.state else 0), hidden)
        self.from_states = nn.Linear(sizes.state, size) if sizes.state else None
        self.from_vector = nn.Linear(sizes.vector, size, bias=False) if sizes.vector else None
        self.speakers = Speakers(size)
        self.ages = nn.Parameter(torch.zeros(recipe.history + 1, size))
        # A model is loaded on the meta device, where torch's own arithmetic would take a second to import.
        self.recency = nn.Parameter(torch.tensor(-_FADING * np.arange(recipe.history + 1, dtype=np.float32)))
        self.key, self.query, self.score = nn.Linear(size, hidden), nn.Linear(size, hidden), nn.Linear(hidden, 1)
        self.match_current, self.match_history = nn.Linear(size, hidden), nn.Linear(size, hidden)
        self.gate = nn.Linear(2 * size + hidden, size)
        self.dropout = Dropout(recipe.dropout)
        self.from_current = nn.Linear(size, sizes.intents)
        self.from_history = nn.Linear(size, sizes.intents, bias=False)
        self.aux = nn.Linear(3 * size, sizes.intents)
        self.to_tags = nn.Linear(size, tag_count(sizes.slots)) if sizes.slots else None
        self.from_tags = nn.Linear(2 * sizes.slots, size, bias=False) if sizes.slots else None

    def encode(self, turns: Turns) -> tuple[Tensor, Tensor]:
        return self.encode_with_tags(turns)[:2]

    def encode_with_tags(self, turns: Turns) -> tuple[Tensor, Tensor, Tensor | None]:
        states = self._states(turns)
        r_s, attention = self.turn_encoder.attend(states, turns.layout)
        if self.from_vector:
            r_s = r_s + self.from_vector(self.dropout(turns.vectors))
        if not self.to_tags or not self.from_tags:
            return r_s, attention, None

        # The turn's vector also says which slots it seems to fill, and how much of it each one covers.
        tags, layout = self.to_tags(states).float(), turns.layout
        in_slot = tags.softmax(-1)[..., 1:].unflatten(-1, (2, -1)).sum(-2)  # [R, W, slots]
        present, covered = layout.reduce(in_slot, "amax")[:-1], layout.reduce(in_slot)[:-1] / layout.lengths[:, None]
        return r_s + self.from_tags(torch.cat([present, covered], -1)), attention, tags

    def _states(self, turns: Turns) -> Tensor:
        if not self.from_states:
            return self.turn_encoder.lstm(self.embed(turns), turns.layout)
        assert turns.states is not None
        read = self.from_states(_STATE_LENGTH * F.normalize(turns.states, dim=-1))
        read = read if turns.presence is None else read * turns.presence[..., None]
        return read + self.turn_encoder.lstm(torch.cat([self.embed(turns), self.dropout(read)], -1), turns.layout)

    def decide(self, current: Tensor, history: History) -> Output:
        real = mask_of(history.depth, history.system.shape[1])  # [B, H]
        user = real & ~history.system
        age = user.sum(1, keepdim=True) - user.cumsum(1)  # how many user turns of the history come later
        said = self.speakers(history)
        turns = said + F.embedding(age, self.ages)  # [B, H, D]

        score = self.score(torch.tanh(self.key(turns) + self.query(current)[:, None])).float()
        score = (score + F.embedding(age, self.recency[:, None])).squeeze(-1)
        attention = score.masked_fill(~real, -1e4).softmax(1) * real
        r_d = (attention[..., None] * turns).sum(1)  # [B, D], zero without history

        match = torch.tanh(self.match_current(current)) * torch.tanh(self.match_history(r_d))
        f_m = torch.sigmoid(self.gate(torch.cat([current, r_d, match], -1)).float())
        if history.forced_gate is not None:
            f_m = torch.full_like(f_m, history.forced_gate)
        paths = torch.stack([self.from_current(self.dropout(current)), self.from_history(self.dropout(f_m * r_d))], -1)

        # The auxiliary head names the previous user turn's intent. It serves `shift`, and never the prediction.
        previous = user & (age == 0)
        shares = torch.stack([previous.float(), (real & ~previous) * 0.5**age], 1)  # [B, 2, H]
        aux = torch.cat([(shares @ said).flatten(1), f_m * current], -1)
        return Output(paths.sum(-1), self.aux(self.dropout(aux)), f_m, attention, paths)


class Default(Network):
    """The network and the linear model each give logits from the current turn and from the history."""

    mix: Tensor  # weights of those four paths, set by calibration

    def __init__(self, recipe: Recipe, sizes: Sizes) -> None:
        super().__init__()
        self.isnn: DirectISNN | ISNN = DirectISNN(recipe, sizes)
        self.linear = Linear(recipe, sizes)
        self.tagger = LinearTagger(sizes) if sizes.slots else None
        self.size = 2 * recipe.hidden
        self.register_buffer("mix", torch.tensor([0.4, 0.5, 2.0, 2.0]))

    def encode(self, turns: Turns) -> tuple[Tensor, Tensor | None]:
        return self.encode_with_tags(turns)[:2]

    def encode_with_tags(self, turns: Turns) -> tuple[Tensor, Tensor | None, Tensor | None]:
        r_s, attention, tags = self.isnn.encode_with_tags(turns)
        return torch.cat([r_s, self.linear.encode(turns)[0]], -1), attention, tags

    def decide(self, current: Tensor, history: History) -> Output:
        deep = self.isnn.decide(current[:, : self.size], replace(history, vectors=history.vectors[..., : self.size]))
        assert deep.gate is not None and deep.turn_attention is not None and deep.paths is not None
        weights = deep.turn_attention * deep.gate.mean(-1, keepdim=True)  # [B, H]
        shares = weights[..., None] * weights.new_tensor(HISTORY_SHARES)
        grams = self.linear.paths(current[:, self.size :], history.vectors[..., self.size :], shares)
        paths = torch.cat([deep.paths, grams], -1)
        return replace(deep, logits=paths @ self.mix, paths=paths)


class Blend(Default):
    """This is the default network of release 0.2.0, which stored models still use. It is no longer trained.

    It is the paper's Gated-ISNN plus the linear model, and the gate value scales what the history's n-grams add.
    """

    def __init__(self, recipe: Recipe, sizes: Sizes) -> None:
        super().__init__(recipe, sizes)
        self.isnn = ISNN(recipe, sizes)
        self.mix = torch.ones(3)  # weights of the network, the current turn's n-grams and the history's

    def decide(self, current: Tensor, history: History) -> Output:
        deep, wide = (
            network.decide(current[:, part], replace(history, vectors=history.vectors[..., part]))
            for network, part in ((self.isnn, slice(self.size)), (self.linear, slice(self.size, None)))
        )
        assert deep.gate is not None and wide.paths is not None
        now, earlier = wide.paths.unbind(-1)
        paths = torch.stack([deep.logits, now, earlier * deep.gate.mean(-1, keepdim=True)], -1)
        return replace(deep, logits=paths @ self.mix, paths=paths)
