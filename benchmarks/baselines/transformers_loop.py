"""Holds the speed baseline for encoders: a plain transformers loop, sharing no code with the product's.

A sample is one sequence: its turn, and then its history from the latest. Batches are padded to their longest, and it
has the usual aids: bfloat16 where the hardware has it, the fused optimiser, and texts that are tokenised once.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
import transformers
from torch import Tensor

Pairs = Sequence[tuple[str, str]]


class PlainLoop:
    def __init__(self, folder: Path, intents: int, device: torch.device, *, bfloat16: bool) -> None:
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        self.tokenizer: Any = transformers.AutoTokenizer.from_pretrained(folder)
        self.model = transformers.AutoModelForSequenceClassification.from_pretrained(folder, num_labels=intents)
        self.model.to(device)
        self.device, self.bfloat16 = device, bfloat16

    def epoch(self, pairs: Pairs, labels: Tensor, batch: int) -> None:
        optimizer = torch.optim.AdamW(self.model.parameters(), 4e-5, fused=True)
        encoded = self._tokenized(pairs)
        self.model.train()
        for places in torch.randperm(len(pairs)).split(batch):
            with torch.autocast(self.device.type, torch.bfloat16, enabled=self.bfloat16):
                loss = self.model(**self._padded(encoded, places), labels=labels[places].to(self.device)).loss
            loss.backward()
            torch.nn.utils.clip_grad_norm_(self.model.parameters(), 1)
            optimizer.step()
            optimizer.zero_grad()

    def finish(self) -> None:
        self.model.eval().to(torch.bfloat16 if self.bfloat16 else torch.float32)

    @torch.inference_mode()
    def predict(self, pairs: Pairs, batch: int, *, by_length: bool = False) -> Tensor:
        """With `by_length`, samples of like length share a batch, which a plain loop does not arrange."""
        encoded = self._tokenized(pairs)
        order = torch.tensor([len(one["input_ids"]) * by_length for one in encoded]).argsort(stable=True)
        logits = [self.model(**self._padded(encoded, places)).logits for places in order.split(batch)]
        return torch.cat(logits).float().softmax(-1).cpu()[order.argsort()]

    def _tokenized(self, pairs: Pairs) -> list[dict[str, list[int]]]:
        columns = self.tokenizer(*map(list, zip(*pairs, strict=True)), truncation=True, max_length=128)
        return [dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)]

    def _padded(self, encoded: list[dict[str, list[int]]], places: Tensor) -> Any:
        return self.tokenizer.pad([encoded[at] for at in places.tolist()], return_tensors="pt").to(self.device)
