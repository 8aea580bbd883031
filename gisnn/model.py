"""A trained model: predictions for one dialogue or a whole corpus."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from gisnn.batching import Samples, decide, encode_all, samples_at
from gisnn.corpus import Corpus
from gisnn.dialogue import DialogueLike, as_dialogue
from gisnn.networks.base import Network, Output, Sizes
from gisnn.recipes import Recipe
from gisnn.results import Explanation, Prediction, Scores
from gisnn.text.keys import Floats, Ints
from gisnn.text.vocabulary import Encoded, Vocabulary, parse

_SAMPLES_READ_TOGETHER = 16_384
_HISTORY_TURNS_DECIDED_TOGETHER = {"cpu": 4096, "cuda": 65_536}


@dataclass
class Model:
    """Predicting and explaining change nothing in a model, so threads can share one."""

    recipe: Recipe
    outputs: list[str]  # the intent of each of the network's outputs; merged intents share a name
    vocabulary: Vocabulary
    sizes: Sizes
    network: Network
    shift_weights: list[float] = field(default_factory=lambda: [-1.0, 0.0, 0.0])  # see `shift_evidence`
    about: dict[str, Any] = field(default_factory=dict)  # how it was trained

    @cached_property
    def intents(self) -> list[str]:
        return list(dict.fromkeys(self.outputs))

    def predict(self, turns: DialogueLike) -> Prediction:
        """The intent of the last turn. A plain string among `turns` is a user's turn."""
        return self.predict_many([turns])[0]

    def predict_many(self, dialogues: Sequence[DialogueLike]) -> list[Prediction]:
        """The same for each dialogue's last turn, and much faster than one by one."""
        whole = [as_dialogue(turns) for turns in dialogues]
        last = np.cumsum([len(dialogue.turns) for dialogue in whole], dtype=np.int64) - 1
        return self.score(Corpus.from_dialogues(whole), last).predictions()

    def explain(
        self, turns: DialogueLike, *, attribution: bool = True, forced_gate: float | None = None
    ) -> Explanation:
        """The prediction for the last turn, with attention, the gate and, unless declined, attribution.

        `forced_gate` holds every value of f_M at that number, from 0 (shut) to 1 (open).
        """
        from gisnn.explanation import explain

        return explain(self, as_dialogue(turns), attribution=attribution, forced_gate=forced_gate)

    def save(self, path: str | Path) -> None:
        from gisnn.storage import to_bytes

        Path(path).write_bytes(to_bytes(self))

    def encode(self, texts: Sequence[str]) -> Encoded:
        return self.vocabulary.encode(parse(texts, self.recipe, self.vocabulary.lexicons))

    @torch.no_grad()
    def score(self, corpus: Corpus, rows: Ints, *, alone: bool = False, forced_gate: float | None = None) -> Scores:
        """Scores the turns at `rows`. With `alone`, each is also scored as if it had no history."""
        count = len(rows)
        probabilities = np.empty((count, len(self.intents)), np.float32)
        without = np.empty_like(probabilities) if alone else None
        gate, shift = np.full((2, count), np.nan, np.float32)
        for part, vectors, samples in self.batches(corpus, rows):
            output = decide(self.network, vectors, samples, forced_gate)
            probabilities[part] = self._probabilities(output)
            if output.gate is not None:
                gate[part] = output.gate.mean(-1).cpu().numpy()
                evidence = shift_evidence(output).cpu()
                shift[part] = torch.sigmoid(evidence @ torch.tensor(self.shift_weights)).numpy()
            if without is not None:
                without[part] = self._probabilities(decide(self.network, vectors, samples.without_history()))
        gate[corpus.position[rows] == 0] = np.nan
        shift[corpus.previous[rows] < 0] = np.nan
        return Scores(self.intents, probabilities, gate, shift, without)

    def _probabilities(self, output: Output) -> Floats:
        probabilities = output.logits.softmax(-1).cpu().numpy()
        if len(self.intents) == len(self.outputs):
            return probabilities
        return probabilities @ np.equal.outer(self.outputs, self.intents)

    def batches(self, corpus: Corpus, rows: Ints) -> Iterator[tuple[slice, Tensor, Samples]]:
        """Slices of `rows`, each with what `decide` needs. Memory stays bounded whatever their number."""
        for start in range(0, len(rows), _SAMPLES_READ_TOGETHER):
            chunk = samples_at(corpus, rows[start : start + _SAMPLES_READ_TOGETHER], self.recipe.history)
            encoded = self.encode([corpus.texts[place] for place in chunk.texts.tolist()])
            vectors = encode_all(self.network, encoded)
            step = _HISTORY_TURNS_DECIDED_TOGETHER[vectors.device.type] // chunk.history.shape[1]
            for at in range(0, len(chunk.current), step):
                part = slice(at, min(at + step, len(chunk.current)))
                samples = Samples(
                    chunk.texts,
                    chunk.current[part],
                    chunk.history[part],
                    chunk.depth[part],
                    chunk.system[part],
                )
                yield slice(start + part.start, start + part.stop), vectors, samples


def shift_evidence(output: Output) -> Tensor:
    """[B, 3]: log-odds of the gate value, log-odds that the two heads name the same intent, and 1.

    The probability of a shift is a logistic function of these.
    """
    assert output.gate is not None and output.aux_logits is not None
    agreement = (output.logits.softmax(-1) * output.aux_logits.softmax(-1)).sum(-1)
    odds = torch.stack([output.gate.mean(-1), agreement], -1).logit(1e-4)
    return torch.cat([odds, torch.ones_like(odds[:, :1])], -1)
