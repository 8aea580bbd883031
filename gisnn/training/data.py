"""What every training starts from: the samples, the vocabulary and the encoded text."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import torch

from gisnn.data.corpus import NO_LABEL, TRAIN, VAL, Corpus
from gisnn.data.topics import default_topic, topic_groups
from gisnn.errors import InputError
from gisnn.inference.model import Model
from gisnn.messages import Message
from gisnn.networks import build
from gisnn.networks.base import Network, Sizes
from gisnn.recipes import Recipe
from gisnn.text.keys import Ints
from gisnn.text.vocabulary import Encoded, Vocabulary, parse

_MIN_SAMPLES_TO_SPARE = 200
_MAX_SPARED = 2000


@dataclass(frozen=True)
class TrainingData:
    corpus: Corpus  # with no test split, and only the intents that can be learned
    recipe: Recipe
    vocabulary: Vocabulary
    encoded: Encoded  # of `corpus.texts`
    rows: Ints  # labelled samples to learn from
    held_out: Ints  # labelled samples to validate on; may be empty
    all_rows: Ints  # `rows`, and any that were spared for validation because the corpus had no such split
    device: torch.device
    seed: int
    rng: np.random.Generator
    topics: dict[str, str]  # of each of `corpus.intents`

    @property
    def sizes(self) -> Sizes:
        tables = {name: len(table) for name, table in self.vocabulary.tables.items()}
        return Sizes(len(self.corpus.intents), tables, len(self.vocabulary.lexicons))

    def untrained(self) -> Model:
        return self.model_with(build(self.recipe, self.sizes).to(self.device).eval(), self.sizes)

    def model_with(self, network: Network, sizes: Sizes) -> Model:
        intents, groups = self.corpus.intents, topic_groups(self.corpus.intents, self.topics)
        return Model(self.recipe, intents, self.vocabulary, sizes, network, topics=self.topics, trained_groups=groups)


def prepare(
    corpus: Corpus,
    recipe: Recipe,
    lexicons: dict[str, Ints],
    device: torch.device,
    seed: int,
    topics: Mapping[str, str] | None = None,
) -> TrainingData:
    all_rows = corpus.labelled(TRAIN)
    corpus = _with_learnable_intents(corpus, all_rows)
    parsed = parse(corpus.texts, recipe, lexicons)
    uses = np.bincount(corpus.text[corpus.split == TRAIN], minlength=len(corpus.texts))
    vocabulary = Vocabulary.learn(parsed, uses, recipe, lexicons, len(corpus.intents))
    if not len(corpus.labelled(VAL)) and len(all_rows) >= _MIN_SAMPLES_TO_SPARE:
        corpus = _with_validation(corpus, all_rows)
    rows, held_out, rng = corpus.labelled(TRAIN), corpus.labelled(VAL), np.random.default_rng(seed)
    encoded = vocabulary.encode(parsed)
    topics = {intent: (topics or {}).get(intent) or default_topic(intent) for intent in corpus.intents}
    return TrainingData(corpus, recipe, vocabulary, encoded, rows, held_out, all_rows, device, seed, rng, topics)


def _with_learnable_intents(corpus: Corpus, rows: Ints) -> Corpus:
    taught = np.unique(corpus.label[rows])
    intents = [corpus.intents[place] for place in taught.tolist()]
    if len(intents) < 2:
        has = Message("only {intents!r}", intents=intents[0]) if intents else Message("none")
        raise InputError(
            "Training needs labels for two intents or more in the training split, which has {has}. Label more "
            "samples, or import labelled ones.",
            has=has,
        )
    label = np.where(np.isin(corpus.label, taught), np.searchsorted(taught, corpus.label), NO_LABEL)
    return replace(corpus, intents=intents, label=label)


def _with_validation(corpus: Corpus, rows: Ints) -> Corpus:
    """Spares a tenth of the dialogues, the same ones as the data grows, and never an intent's first."""
    dialogues = corpus.dialogue[-1] + 1
    spared = np.random.default_rng(0).random(dialogues) < min(0.1, _MAX_SPARED / len(rows))
    spared[corpus.dialogue[rows[np.unique(corpus.label[rows], return_index=True)[1]]]] = False
    return replace(corpus, split=np.where(spared[corpus.dialogue], VAL, corpus.split))
