"""Holds the speed baseline: Gated-ISNN(+py) written the obvious way, sharing no code with the product's networks.

Table 2's sizes, bidirectional LSTMs on packed sequences, fp32, batches of 64 in random order, turns cut at 48
characters, one pypinyin call a turn. Every dialogue has three turns, as in CCKS2018. It skips word2vec.
"""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from pypinyin import Style, lazy_pinyin
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence, pad_sequence

Texts = Sequence[Sequence[str]]


class Encoder(nn.Module):
    def __init__(self, size: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(size, 128, batch_first=True, bidirectional=True)
        self.project, self.context = nn.Linear(256, 256), nn.Linear(256, 1, bias=False)

    def forward(self, x: Tensor, lengths: Tensor) -> Tensor:
        packed = pack_padded_sequence(x, lengths, batch_first=True, enforce_sorted=False)
        h = pad_packed_sequence(self.lstm(packed)[0], batch_first=True)[0]
        scores = self.context(torch.tanh(self.project(h))).squeeze(-1)
        padding = (torch.arange(h.shape[1]) >= lengths[:, None]).to(h.device)
        return (scores.masked_fill(padding, -1e9).softmax(-1)[..., None] * h).sum(1)


class Port(nn.Module):
    def __init__(self, dialogues: Texts) -> None:
        super().__init__()
        pairs = [pair for turns in dialogues for turn in turns for pair in _sounded(turn)]
        self.ids = [{key: at for at, key in enumerate(sorted(set(keys)), 1)} for keys in zip(*pairs, strict=True)]
        self.characters, self.finals = (nn.Embedding(len(ids) + 1, 300) for ids in self.ids)
        self.turn, self.history = Encoder(600), Encoder(256)
        self.gate, self.main, self.aux = nn.Linear(512, 256), nn.Linear(512, 2), nn.Linear(512, 2)
        self.dropout = nn.Dropout(0.5)

    def encode(self, dialogues: Texts) -> list[list[Tensor]]:
        characters, finals = self.ids
        return [
            [torch.tensor([(characters.get(c, 0), finals.get(f, 0)) for c, f in _sounded(turn)]) for turn in turns]
            for turns in dialogues
        ]

    def forward(self, batch: list[list[Tensor]]) -> tuple[Tensor, Tensor]:
        turns = [turn for dialogue in batch for turn in dialogue]
        ids = pad_sequence(turns, batch_first=True).to(self.gate.weight.device)
        x = self.dropout(torch.cat([self.characters(ids[..., 0]), self.finals(ids[..., 1])], -1))
        r = self.turn(x, torch.tensor([len(turn) for turn in turns])).view(len(batch), 3, -1)
        r_sc, r_d = r[:, 2], self.history(r[:, :2], torch.full((len(batch),), 2))
        f_m = torch.sigmoid(self.gate(torch.cat([r_sc, r_d], -1)))
        main, aux = torch.cat([r_sc, f_m * r_d], -1), torch.cat([r_d, f_m * r_sc], -1)
        return self.main(self.dropout(main)), self.aux(self.dropout(aux))

    def epoch(self, encoded: list[list[Tensor]], labels: Tensor, optimizer: torch.optim.Optimizer) -> None:
        self.train()
        for batch in torch.randperm(len(encoded)).split(64):
            main, aux = self([encoded[at] for at in batch.tolist()])
            truth = labels[batch].to(main.device)
            optimizer.zero_grad()
            (F.cross_entropy(main, truth) + 0.25 * F.cross_entropy(aux, truth)).backward()
            optimizer.step()

    @torch.no_grad()
    def predict(self, dialogues: Texts) -> Tensor:
        self.eval()
        encoded = self.encode(dialogues)
        return torch.cat([self(encoded[at : at + 64])[0].softmax(-1) for at in range(0, len(encoded), 64)]).cpu()


def _sounded(turn: str) -> list[tuple[str, str]]:
    finals = lazy_pinyin(turn[:48], Style.FINALS, errors=lambda other: [""] * len(other))  # type: ignore[arg-type, return-value]
    return list(zip(turn[:48], finals, strict=True))
