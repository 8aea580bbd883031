"""What every training starts from: the samples, the vocabulary and the encoded text."""

from dataclasses import dataclass, replace

import numpy as np
import torch

from gisnn.corpus import NO_LABEL, TRAIN, VAL, Corpus
from gisnn.errors import InputError
from gisnn.model import Model
from gisnn.networks import build
from gisnn.networks.base import Sizes
from gisnn.recipes import Recipe
from gisnn.text.keys import Ints
from gisnn.text.vocabulary import Encoded, Vocabulary, parse

_MIN_SAMPLES_TO_SPARE = 200
_MAX_SPARED = 2000


@dataclass(frozen=True)
class Material:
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

    @property
    def sizes(self) -> Sizes:
        tables = {name: len(table) for name, table in self.vocabulary.tables.items()}
        return Sizes(len(self.corpus.intents), tables, len(self.vocabulary.lexicons))

    def untrained(self) -> Model:
        network = build(self.recipe, self.sizes).to(self.device).eval()
        return Model(self.recipe, self.corpus.intents, self.vocabulary, self.sizes, network)


def prepare(corpus: Corpus, recipe: Recipe, lexicons: dict[str, Ints], device: torch.device, seed: int) -> Material:
    all_rows = corpus.labelled(TRAIN)
    corpus = _with_learnable_intents(corpus, all_rows)
    parsed = parse(corpus.texts, recipe, lexicons)
    uses = np.bincount(corpus.text[corpus.split == TRAIN], minlength=len(corpus.texts))
    vocabulary = Vocabulary.learn(parsed, uses, recipe, lexicons, len(corpus.intents))
    if not len(corpus.labelled(VAL)) and len(all_rows) >= _MIN_SAMPLES_TO_SPARE:
        corpus = _with_validation(corpus, all_rows)
    rows, held_out, rng = corpus.labelled(TRAIN), corpus.labelled(VAL), np.random.default_rng(seed)
    encoded = vocabulary.encode(parsed)
    return Material(corpus, recipe, vocabulary, encoded, rows, held_out, all_rows, device, seed, rng)


def _with_learnable_intents(corpus: Corpus, rows: Ints) -> Corpus:
    taught = np.unique(corpus.label[rows])
    intents = [corpus.intents[place] for place in taught.tolist()]
    if len(intents) < 2:
        has = f"only {intents[0]!r}" if intents else "none"
        raise InputError(
            f"Training needs labels for two intents or more in the training split, which has {has}. "
            "Label more samples, or import labelled ones."
        )
    label = np.where(np.isin(corpus.label, taught), np.searchsorted(taught, corpus.label), NO_LABEL)
    return replace(corpus, intents=intents, label=label)


def _with_validation(corpus: Corpus, rows: Ints) -> Corpus:
    """Spares a tenth of the dialogues, the same ones as the data grows, and never an intent's first."""
    dialogues = corpus.dialogue[-1] + 1
    spared = np.random.default_rng(0).random(dialogues) < min(0.1, _MAX_SPARED / len(rows))
    spared[corpus.dialogue[rows[np.unique(corpus.label[rows], return_index=True)[1]]]] = False
    return replace(corpus, split=np.where(spared[corpus.dialogue], VAL, corpus.split))
