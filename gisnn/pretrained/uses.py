"""Holds the two ways in which a model reads through a pretrained encoder: frozen, and fine-tuned."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from gisnn.inference.batching import tensors
from gisnn.pretrained.files import Pin
from gisnn.pretrained.transformer import Transformer
from gisnn.pretrained.vectors import Pretrained
from gisnn.text.keys import Bools, Floats
from gisnn.text.tokens import tokenize

_MOST_REMEMBERED = 150_000  # tokens, whose states take 460 MB in a base-sized BERT


@dataclass(frozen=True)
class Frozen:
    """A Frozen encoder gives each text a vector, which is measured from the mean of the training texts' vectors."""

    pretrained: Pretrained
    centre: Floats
    device: torch.device

    def vectors(self, texts: Sequence[str]) -> NDArray[np.float16]:
        vectors = self.pretrained.vectors(texts, device=str(self.device))
        vectors -= self.centre
        return vectors

    def varied(self, texts: Sequence[str], presence: Tensor) -> Tensor:
        """Gives the vectors as a function of the tokens' presence, through the encoder itself."""
        vectors = self.pretrained.shared(str(self.device)).read(texts, presence)[1]
        return vectors - tensors(self.device, self.centre)[0]


@dataclass(frozen=True)
class FineTuned:
    """A FineTuned encoder gives each token a state."""

    pin: Pin  # of the encoder before fine-tuning
    transformer: Transformer
    remembered: dict[str, Tensor] | None = None  # see `TurnEncoder.remembering`

    def states(self, texts: Sequence[str], learned: Bools | None = None) -> Tensor:
        """Gives [tokens, E]. Only the texts that `learned` marks cost the work of a gradient."""
        found = dict(self.remembered or {})
        own = [] if learned is None else [text for text, taught in zip(texts, learned, strict=True) if taught]
        found |= self._by_text(list(dict.fromkeys(own)))
        with torch.no_grad():
            for part in self.transformer.parts([text for text in dict.fromkeys(texts) if text not in found]):
                found |= self._by_text(part)
        if self.remembered is not None and sum(map(len, found.values())) <= _MOST_REMEMBERED:
            self.remembered.update(found)
        return torch.cat([found[text] for text in texts])

    def _by_text(self, texts: Sequence[str]) -> dict[str, Tensor]:
        if not texts:
            return {}
        states = self.transformer.read(texts)[0].split(np.diff(tokenize(texts).offsets).tolist())
        return dict(zip(texts, states, strict=True))
