"""A trained model: predictions for one dialogue or a whole corpus."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from gisnn.bulk import without_gc
from gisnn.data.corpus import Corpus
from gisnn.data.topics import default_topic, topic_groups
from gisnn.dialogue import DialogueLike, as_dialogue
from gisnn.files import replacing
from gisnn.inference.batching import Samples, decide, encode_all, samples_at
from gisnn.inference.devices import enough_memory, in_parts
from gisnn.networks.base import Network, Output, Sizes
from gisnn.predictor import Capabilities
from gisnn.recipes import Recipe
from gisnn.results import Explanation, Prediction, Scores
from gisnn.text.keys import Floats, Ints
from gisnn.text.tokens import unread_characters
from gisnn.text.vocabulary import Encoded, Vocabulary, parse


@dataclass
class Model:
    """Predicting and explaining change nothing in a model, so threads can share one."""

    recipe: Recipe
    outputs: list[str]  # the intent of each of the network's outputs; merged intents share a name
    vocabulary: Vocabulary
    sizes: Sizes
    network: Network
    shift_weights: list[float] = field(default_factory=lambda: [-0.6, -0.3, 0.0])  # see `shift_evidence`
    about: dict[str, Any] = field(default_factory=dict)  # how it was trained
    topics: dict[str, str] = field(default_factory=dict)  # by intent; any other intent has its default topic
    trained_groups: list[int] = field(default_factory=list)  # the outputs' `topic_groups` when it was trained
    learned: Ints | None = None  # the sorted `copies.corpus_keys` of the dialogues that it was trained on

    @cached_property
    def intents(self) -> list[str]:
        return list(dict.fromkeys(self.outputs))

    @property
    def capabilities(self) -> Capabilities:
        recipe = self.recipe
        pinyin, by_topic = bool(recipe.final_size) or "syllables" in recipe.grams, recipe.network == "default"
        return Capabilities(recipe.history, pinyin, recipe.gated, gate_follows_topics=by_topic, explains=True)

    def topic_of(self, intent: str) -> str:
        return self.topics.get(intent) or default_topic(intent)

    def predict(self, turns: DialogueLike) -> Prediction:
        """The intent of the last turn. A plain string among `turns` is a user's turn."""
        return self.predict_many([turns])[0]

    @without_gc()
    def predict_many(self, dialogues: Sequence[DialogueLike]) -> list[Prediction]:
        """The same for each dialogue's last turn, and much faster than one by one."""
        whole = [as_dialogue(turns) for turns in dialogues]
        last = np.cumsum([len(dialogue.turns) for dialogue in whole], dtype=np.int64) - 1
        return self.score(Corpus.from_dialogues(whole), last).predictions()

    @enough_memory()
    def explain(
        self, turns: DialogueLike, *, attribution: bool = True, forced_gate: float | None = None
    ) -> Explanation:
        """The prediction for the last turn, with attention, the gate and, unless declined, attribution.

        `forced_gate` holds every value of f_M at that number, from 0 (shut) to 1 (open).
        """
        from gisnn.inference.explanation import explain

        return explain(self, as_dialogue(turns), attribution=attribution, forced_gate=forced_gate)

    def save(self, path: str | Path) -> None:
        from gisnn.inference.storage import to_bytes

        with replacing(Path(path)) as partial:
            partial.write_bytes(to_bytes(self))

    def encode(self, texts: Sequence[str]) -> Encoded:
        return self.vocabulary.encode(parse(texts, self.recipe, self.vocabulary.lexicons))

    @enough_memory()
    def score(self, corpus: Corpus, rows: Ints, *, alone: bool = False, forced_gate: float | None = None) -> Scores:
        """Scores the turns at `rows`. With `alone`, each is also scored as if it had no history."""
        probabilities = np.empty((len(rows), len(self.intents)), np.float32)
        without = np.empty_like(probabilities) if alone else None
        gate, shift, topic_shift = np.full((3, len(rows)), np.nan, np.float32)

        @torch.no_grad()
        def fill(part: slice) -> None:
            vectors, samples = self.read(corpus, rows[part])
            output = decide(self.network, vectors, samples, forced_gate)
            probabilities[part] = self.probabilities(output)
            if output.gate is not None:
                gate[part] = output.gate.mean(-1).cpu().numpy()
                shift[part] = torch.sigmoid(shift_evidence(output).cpu() @ torch.tensor(self.shift_weights)).numpy()
                topic_shift[part] = shift[part] * self._share_across_topics(output)
            if without is not None:
                without[part] = self.probabilities(decide(self.network, vectors, samples.without_history()))

        in_parts(fill, len(rows), self.network.device)
        gate[corpus.position[rows] == 0] = np.nan
        shift[corpus.previous[rows] < 0] = topic_shift[corpus.previous[rows] < 0] = np.nan
        unread = np.array([unread_characters(corpus.texts[text]) for text in corpus.text[rows].tolist()], np.int64)
        return Scores(self.intents, probabilities, gate, shift, without, topic_shift=topic_shift, unread=unread)

    def read(self, corpus: Corpus, rows: Ints) -> tuple[Tensor, Samples]:
        """The samples at `rows` and their turns' vectors, as `decide` takes them."""
        samples = samples_at(corpus, rows, self.recipe.history)
        return encode_all(self.network, self.encode([corpus.texts[text] for text in samples.texts.tolist()])), samples

    def probabilities(self, output: Output) -> Floats:
        """Turns the network's output into a probability for each of `intents`."""
        probabilities = output.logits.softmax(-1).cpu().numpy()
        if len(self.intents) == len(self.outputs):
            return probabilities
        return probabilities @ np.equal.outer(self.outputs, self.intents)

    def _share_across_topics(self, output: Output) -> Floats | float:
        """Gives the probability that a shift, if there is one, leaves the topic.

        It comes from the two heads' readings of this turn and of the previous user turn.
        """
        differ = np.not_equal.outer(self.outputs, self.outputs)
        groups = topic_groups(self.outputs, self.topics)
        within = differ & np.equal.outer(groups, groups)
        if not within.any():
            return 1.0
        assert output.aux_logits is not None
        now, before = (logits.cpu().double().softmax(-1).numpy() for logits in (output.logits, output.aux_logits))
        return 1 - (now @ within * before).sum(1) / np.maximum((now @ differ * before).sum(1), 1e-300)


def shift_evidence(output: Output) -> Tensor:
    """[B, 3]: log-odds of the gate value, log-odds that the two heads name the same intent, and 1.

    The probability of a shift is a logistic function of these.
    """
    assert output.gate is not None and output.aux_logits is not None
    agreement = (output.logits.softmax(-1) * output.aux_logits.softmax(-1)).sum(-1)
    odds = torch.stack([output.gate.mean(-1), agreement], -1).logit(1e-4)
    return torch.cat([odds, torch.ones_like(odds[:, :1])], -1)
