"""Implements ISNN and Gated-ISNN.

Xu, Wang, Liu and Li, "Intention Detection in Spoken Language Based on Context Information", section 3.
"""

import torch
from torch import Tensor, nn

from gisnn.networks.base import History, Network, Output, Sizes, Turns
from gisnn.networks.layers import AttentiveEncoder, Dropout, Embedder, Speakers
from gisnn.recipes import Recipe


class ISNN(Network):
    def __init__(self, recipe: Recipe, sizes: Sizes) -> None:
        super().__init__()
        size = 2 * recipe.hidden
        self.embed = Embedder(recipe, sizes)
        self.turn_encoder = AttentiveEncoder(self.embed.size, recipe.hidden)
        self.speakers = Speakers(size)
        self.history_encoder = AttentiveEncoder(size, recipe.hidden)
        self.gate = nn.Linear(2 * size, size) if recipe.gated else None
        self.dropout = Dropout(recipe.dropout)
        self.main = nn.Linear(2 * size, sizes.intents)
        self.aux = nn.Linear(2 * size if recipe.gated else size, sizes.intents)

    def encode(self, turns: Turns) -> tuple[Tensor, Tensor]:
        return self.turn_encoder(self.embed(turns), turns.layout)  # R_s and α: equations 2 to 11

    def decide(self, current: Tensor, history: History) -> Output:
        r_sc = current
        r_d, turn_attention = self.history_encoder(self.speakers(history), history.layout)  # 12 to 14
        if self.gate is None:
            f_m, main, aux = None, torch.cat([r_sc, r_d], -1), r_d  # 15
        else:
            f_m = torch.sigmoid(self.gate(torch.cat([r_sc, r_d], -1)).float())  # 16
            if history.forced_gate is not None:
                f_m = torch.full_like(f_m, history.forced_gate)
            main = torch.cat([r_sc, f_m * r_d], -1)  # 17, 19
            aux = torch.cat([r_d, f_m * r_sc], -1)  # 18, 20
        return Output(self.main(self.dropout(main)), self.aux(self.dropout(aux)), f_m, turn_attention)  # 21, 22
