"""Runs a Hugging Face encoder on turns that are packed end to end, each of which attends only to itself."""

import json
from collections.abc import Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from threading import Condition
from typing import Any, Self

import numpy as np
import torch
import torch.nn.functional as F
from cachetools import LRUCache, cached
from torch import Tensor, nn

from gisnn.errors import InputError
from gisnn.inference.batching import tensors
from gisnn.inference.devices import choose_device, enough_memory, has_bfloat16, mixed_precision
from gisnn.networks.layers import Dropout
from gisnn.pretrained.files import POOLING, Pin, pin_of
from gisnn.pretrained.loading import FAULTS, cause_of, load_folder
from gisnn.pretrained.pieces import Pieces, packed
from gisnn.pretrained.vectors import Pretrained
from gisnn.text.keys import Floats, spans
from gisnn.text.tokens import tokenize

_PIECES_TOGETHER = {"cpu": 1024, "cuda": 32_768}
_ABSENT = 1e-6  # the least presence, whose logarithm is still a number


class Transformer(nn.Module):
    """A Transformer computes in bfloat16 where the hardware has it, so its results vary in the third digit."""

    def __init__(self, pin: Pin, folder: Path, device: torch.device) -> None:
        super().__init__()
        if pin_of(folder, pin.name).digest != pin.digest:
            raise InputError(
                "The files of the encoder {name} have changed since it was pinned. Restore them, or train again.",
                name=pin.name,
            )
        self.device = device
        try:
            with enough_memory():
                self.model, self.tokenizer, self.first_position = _load(folder)
            pooling = json.loads((folder / POOLING).read_bytes()) if (folder / POOLING).is_file() else {}
            self.pools_first = bool(pooling.get("pooling_mode_cls_token") or pooling.get("pooling_mode") == "cls")
            self.eval().requires_grad_(False)
            self._check_packing()
        except FAULTS as error:
            raise InputError(
                "{name} is not an encoder that can be used: {cause}", name=pin.name, cause=cause_of(error)
            ) from error
        if has_bfloat16(device):
            for module in self.modules():
                if isinstance(module, nn.Linear):
                    module.bfloat16()
        self.to(device)

    @classmethod
    def load(cls, encoder: Pretrained, device: torch.device) -> Self:
        """Gives a copy of the encoder that may be trained."""
        with encoder.folder() as folder:
            return cls(encoder.pin, folder, device)

    def forward(self, pieces: Pieces, presence: Tensor | None = None) -> Tensor:
        """Gives each piece's state. A piece is attended to in proportion to its `presence`, so at 0 it is deleted."""
        starts, shape = packed(pieces.lengths)
        places = spans(starts, pieces.lengths)
        grids = np.zeros((3, shape[0] * shape[1]), np.int64)
        grids[:, places] = pieces.ids, pieces.positions, pieces.owner + 1
        (ids, positions, owner), at = tensors(self.model.device, grids.reshape(3, *shape), places)
        mask = torch.where(owner[:, :, None] == owner[:, None], 0.0, -1e4)  # [rows, width, width]
        if presence is not None:
            weights = presence.new_ones(ids.numel()).index_copy(0, at, presence).view(shape)
            mask = mask + (weights + _ABSENT).log()[:, None]
        output = self.model(input_ids=ids, position_ids=positions + self.first_position, attention_mask=mask[:, None])
        return output.last_hidden_state.flatten(0, 1).index_select(0, at).float()

    def read(self, texts: Sequence[str], presence: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """Gives a state for each of our tokens, the mean of its pieces', and a vector of unit length for each text.

        `presence` has a number for each token.
        """
        pieces = Pieces.of(self.tokenizer, tokenize(texts))
        firsts = np.cumsum(pieces.lengths) - pieces.lengths
        (piece, token), owner, first = tensors(self.device, pieces.links, pieces.owner, firsts)
        if presence is not None:  # the marks around a text have no token, and stay
            presence = 1 - _means(1 - presence[token, None], piece, len(pieces.ids))[:, 0]
        with mixed_precision(self.device):
            states = self(pieces, presence)
        weighted = states if presence is None else states * presence[:, None]
        pooled = states[first] if self.pools_first else _means(weighted, owner, len(texts))
        return _means(states[piece], token, pieces.tokens), F.normalize(pooled, dim=1)

    def parts(self, texts: Sequence[str]) -> list[Sequence[str]]:
        """Cuts the texts into parts that are worth one pass each."""
        part = np.cumsum(np.diff(tokenize(texts).offsets) + 2) // _PIECES_TOGETHER[self.device.type]
        return [
            texts[start:end] for start, end in pairwise(np.flatnonzero(np.diff(part, prepend=-1, append=-1)).tolist())
        ]

    @enough_memory()
    @torch.no_grad()
    def vectors(self, texts: Sequence[str]) -> Floats:
        return torch.cat([self.read(part)[1] for part in self.parts(texts)]).cpu().numpy()

    def embeddings(self, words: Sequence[str]) -> Tensor:
        """Gives each word the mean embedding of its pieces, out of any context."""
        pieces = Pieces.of(self.tokenizer, tokenize(words))
        own = np.unique(pieces.links[0])
        ids, owner = tensors(self.device, pieces.ids[own], pieces.owner[own])
        return _means(self.model.get_input_embeddings()(ids), owner, len(words))

    def tuned_weights(self) -> dict[str, nn.Parameter]:
        """Gives the weights that fine-tuning changes: all but the table of pieces, few of whose rows it would meet."""
        table = self.model.get_input_embeddings().weight
        return {name: weight for name, weight in self.model.named_parameters() if weight is not table}

    def start_tuning(self) -> list[Tensor]:
        self.train()
        return [weight.requires_grad_() for weight in self.tuned_weights().values()]

    def changes(self) -> dict[str, Tensor]:
        """Gives `tuned_weights` as they are saved. Matrices are in bfloat16, as they were read in training."""
        matrices = {id(module.weight) for module in self.modules() if isinstance(module, nn.Linear)}
        return {
            name: weight.detach().to("cpu", torch.bfloat16 if id(weight) in matrices else torch.float32).contiguous()
            for name, weight in self.tuned_weights().items()
        }

    @torch.no_grad()
    def finish(self, changes: Mapping[str, Tensor]) -> None:
        """Takes on the `changes`, and makes the encoder ready for scoring."""
        self.eval().requires_grad_(False)
        weights = self.tuned_weights()
        if {name: one.shape for name, one in changes.items()} != {name: one.shape for name, one in weights.items()}:
            raise InputError("its weights do not match its encoder.")
        for name, weight in weights.items():
            weight.copy_(changes[name])

    def _check_packing(self) -> None:
        """Refuses a model that reads a packed text otherwise than it reads the text alone, as a decoder does."""
        pieces = Pieces.of(self.tokenizer, tokenize(["1 2 3 4", "5 6"]))
        count = int(pieces.lengths[1])
        alone = self.model(input_ids=torch.from_numpy(pieces.ids[None, -count:])).last_hidden_state[0]
        if not torch.allclose(self(pieces)[-count:], alone, atol=1e-3):
            raise InputError("it cannot read packed turns. Choose one of the BERT, RoBERTa or MPNet families.")


@cached(LRUCache(2), lambda encoder, device: (encoder.pin.digest, choose_device(device)), condition=Condition())
@enough_memory()
def shared_transformer(encoder: Pretrained, device: str | None) -> Transformer:
    return Transformer.load(encoder, choose_device(device))


def _load(folder: Path) -> tuple[Any, Any, int]:
    """Gives the model in float32 on the CPU, its tokenizer, and the number of a text's first position."""
    from tokenizers import Tokenizer

    # In rows this short, plain matrix products are quicker than the fused attention, above all backward.
    model, loaded, missing = load_folder(folder, attn_implementation="eager")
    if any("pooler" not in name for name in missing):
        raise InputError("some of its weights are missing.")
    model.pooler = None
    for module in list(model.modules()):
        for name, child in module.named_children():
            if isinstance(child, nn.Dropout):  # ours is quicker, and attention does without
                setattr(module, name, Dropout(0 if hasattr(module, "query") else child.p))
    first_position = getattr(model.embeddings, "padding_idx", -1) + 1  # RoBERTa and MPNet count on from that
    tokenizer = Tokenizer.from_str(loaded.backend_tokenizer.to_str())
    if tokenizer.get_vocab_size() > model.get_input_embeddings().num_embeddings:
        raise InputError("its tokenizer has more pieces than its weights.")
    tokenizer.no_padding()
    tokenizer.enable_truncation(model.config.max_position_embeddings - first_position)
    tokenizer.encode_special_tokens = True  # a user's "[SEP]" is text
    return model, tokenizer, first_position


def _means(values: Tensor, groups: Tensor, count: int) -> Tensor:
    """Averages the rows of `values` within each of `count` groups. An empty group gives zero."""
    sizes = values.new_zeros(count).index_add_(0, groups, values.new_ones(len(groups)))
    return values.new_zeros(count, values.shape[1]).index_add_(0, groups, values) / sizes.clamp(min=1)[:, None]
