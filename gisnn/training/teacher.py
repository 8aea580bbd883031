"""Fine-tunes a pretrained transformer on the labels, only to teach the default model. It is not kept."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from gisnn.data.corpus import Corpus
from gisnn.errors import InputError
from gisnn.inference.devices import mixed_precision
from gisnn.messages import Message
from gisnn.progress import Progress
from gisnn.text.keys import Ints
from gisnn.training.fitting import AdamW, one_cycle

_HISTORY, _MAX_TOKENS, _BATCH, _RATE = 2, 128, 32, 4e-5
_EPOCHS, _MIN_STEPS, _MAX_SAMPLES = 2, 60, 100_000


class Teacher:
    def __init__(self, name: str, corpus: Corpus, device: torch.device) -> None:
        """`name` is a model on the Hugging Face hub, or a folder that holds one."""
        try:
            import transformers
        except ImportError as error:
            raise InputError('A teacher needs an extra: run pip install ".[teacher]" in the clone.') from error
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        try:
            self.tokenizer: Any = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
            self.network = transformers.AutoModelForSequenceClassification.from_pretrained(
                name,
                num_labels=len(corpus.intents),
                ignore_mismatched_sizes=True,
                dtype=torch.float32,  # as saved, 16-bit weights would lose the small steps of fine-tuning
                use_safetensors=True,
                trust_remote_code=False,
            ).to(device)
        except (OSError, ValueError) as error:
            raise InputError(
                "The teacher {name!r} could not be loaded: {cause} Check its name and the network, or give the "
                "folder of a downloaded copy.",
                name=name,
                cause=str(error).splitlines()[0],
            ) from error
        self.corpus, self.device = corpus, device

    def fine_tune(self, rows: Ints, rng: np.random.Generator, progress: Progress) -> None:
        rows = rng.permutation(rows)[:_MAX_SAMPLES]
        per_epoch = math.ceil(len(rows) / _BATCH)
        epochs = max(_EPOCHS, math.ceil(_MIN_STEPS / per_epoch))
        optimizer = AdamW(self.network, 0.01)
        self.network.train()
        for epoch in range(epochs):
            rows = rng.permutation(rows)
            batches = list(self._batches(rows, _BATCH))
            title = Message("Fine-tuning the teacher, epoch {epoch} of {epochs}", epoch=epoch + 1, epochs=epochs)
            for step, at in enumerate(rng.permutation(per_epoch), epoch * per_epoch):
                progress(step / (epochs * per_epoch), title)
                places, inputs = batches[at]
                labels = torch.from_numpy(self.corpus.label[rows[places]]).to(self.device)
                with mixed_precision(self.device):
                    loss = F.cross_entropy(self.network(**inputs).logits.float(), labels)
                optimizer.step(loss, _RATE * one_cycle(step, epochs * per_epoch), max_norm=1)
        self.network.eval()

    @torch.no_grad()
    def logits(self, rows: Ints, progress: Progress) -> Tensor:
        result = torch.empty(len(rows), len(self.corpus.intents))
        with mixed_precision(self.device):
            for step, (places, inputs) in enumerate(self._batches(rows, 4 * _BATCH)):
                progress(step * 4 * _BATCH / len(rows), Message("Asking the teacher"))
                result[places] = self.network(**inputs).logits.float().cpu()
        return result

    @torch.no_grad()
    def vectors(self, words: list[str], size: int) -> Tensor:
        """Gives the main components of each word's embedding in the teacher, at unit variance, or zero without one."""
        table = self.network.get_input_embeddings().weight.float().cpu()
        pieces = self.tokenizer(words, add_special_tokens=False)["input_ids"]
        known = [[piece for piece in ids if piece != self.tokenizer.unk_token_id] for ids in pieces]
        full = torch.stack([table[ids].mean(0) if ids else table.mean(0) for ids in known])
        full -= full.mean(0)
        main = full @ torch.linalg.svd(full, full_matrices=False).Vh[:size].T
        return F.pad(main / (main.std() + 1e-9), (0, size - main.shape[1]))

    def _batches(self, rows: Ints, size: int) -> Iterator[tuple[Ints, dict[str, Tensor]]]:
        """Yields places in `rows` of similar length, with their inputs: the turn, then its history from the latest."""
        corpus = self.corpus
        history, depth = corpus.history(rows, _HISTORY)
        earlier = [
            " / ".join(corpus.texts[text] for text in reversed(texts[:count]))
            for texts, count in zip(corpus.text[history].tolist(), depth.tolist(), strict=True)
        ]
        current = corpus.texts_at(rows)
        order = np.argsort([len(a) + len(b) for a, b in zip(current, earlier, strict=True)], kind="stable")
        for start in range(0, len(rows), size):
            places = order[start : start + size]
            inputs = self.tokenizer(
                [current[at] for at in places],
                [earlier[at] for at in places],
                truncation=True,
                max_length=_MAX_TOKENS,
                padding=True,
                pad_to_multiple_of=4,
                return_tensors="pt",
            )
            yield places, dict(inputs.to(self.device))
