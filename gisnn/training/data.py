"""Prepares what every training starts from: the samples, their targets, and the encoded text."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import torch

from gisnn.data.corpus import NO_LABEL, TRAIN, VAL, Corpus
from gisnn.data.topics import default_topic, topic_groups
from gisnn.errors import InputError
from gisnn.inference.encoder import TurnEncoder
from gisnn.inference.model import Model
from gisnn.messages import Message
from gisnn.networks import build
from gisnn.networks.base import Sizes
from gisnn.recipes import Recipe
from gisnn.text.keys import Floats, Ints
from gisnn.text.lexicon import index_names
from gisnn.text.vocabulary import Encoded, Vocabulary, parse
from gisnn.training.names import Lists, known_names, names_by_slot
from gisnn.training.variants import with_variants

_MIN_SAMPLES_TO_SPARE = 200
_MAX_SPARED = 2000


@dataclass(frozen=True)
class TrainingData:
    corpus: Corpus  # with no test split, and only the intents that can be learned
    recipe: Recipe
    encoder: TurnEncoder
    encoded: Encoded  # of `corpus.texts`
    rows: Ints  # labelled samples to learn from
    held_out: Ints  # labelled samples to validate on; may be empty
    all_rows: Ints  # `rows`, and any that were spared for validation because the corpus had no such split
    device: torch.device
    seed: int
    rng: np.random.Generator
    topics: dict[str, str]  # of each of `corpus.intents`
    slots: list[str]  # those to learn
    variants: list[Corpus]  # of `corpus`, where there are slots
    folds: Ints | None  # of `corpus.texts`, where there are slots
    shortfalls: Mapping[str, int] = field(default_factory=dict)  # see `gisnn.training.train`

    def untrained(self, trees: tuple[int, int, int] = (0, 0, 0)) -> Model:
        tables = {name: len(table) for name, table in self.encoder.vocabulary.tables.items()}
        sizes = Sizes(len(self.corpus.intents), tables, len(self.encoder.name_lists), trees, len(self.slots))
        if pin := self.encoder.pin:
            sizes = replace(sizes, state=pin.width) if self.encoder.tuned else replace(sizes, vector=pin.width)
        network = build(self.recipe, sizes).to(self.device).eval()
        intents, groups = self.corpus.intents, topic_groups(self.corpus.intents, self.topics)
        return Model(
            self.recipe,
            intents,
            self.encoder,
            sizes,
            network,
            topics=self.topics,
            trained_groups=groups,
            slots=self.slots,
        )


def prepare(
    corpus: Corpus,
    recipe: Recipe,
    lists: Lists,
    device: torch.device,
    seed: int,
    topics: Mapping[str, str] | None = None,
) -> TrainingData:
    all_rows = corpus.labelled(TRAIN)
    corpus = _with_learnable_intents(corpus, all_rows)
    training = corpus.split == TRAIN
    if not len(corpus.labelled(VAL)) and len(all_rows) >= _MIN_SAMPLES_TO_SPARE:
        corpus = _with_validation(corpus, all_rows)
    rows, held_out, rng = corpus.labelled(TRAIN), corpus.labelled(VAL), np.random.default_rng(seed)
    lexicons, slots = index_names(lists), list(names_by_slot(corpus))
    known, folds, variants = None, None, list[Corpus]()
    if slots:
        known = known_names(corpus, slots, lists)
        (corpus, *variants), folds = with_variants(corpus, lists, rng)
    parsed = parse(corpus.texts, recipe, lexicons, known, folds)
    uses = np.bincount(corpus.text[training], minlength=len(corpus.texts))
    vocabulary = replace(Vocabulary.learn(parsed, uses, recipe, lexicons, len(corpus.intents)), known=known)
    encoder, encoded = TurnEncoder(recipe, vocabulary), vocabulary.encode(parsed)
    topics = {intent: (topics or {}).get(intent) or default_topic(intent) for intent in corpus.intents}
    return TrainingData(
        corpus, recipe, encoder, encoded, rows, held_out, all_rows, device, seed, rng, topics, slots, variants, folds
    )


def _with_learnable_intents(corpus: Corpus, rows: Ints) -> Corpus:
    taught = np.unique(corpus.label[rows])
    intents = [corpus.intents[place] for place in taught.tolist()]
    if len(intents) < 2:
        has = Message("only {intent!r}", intent=intents[0]) if intents else Message("none")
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


@dataclass(frozen=True)
class Targets:
    """Row r of the corpus is taught the distribution `table[place[r]]`, with `weight[r]`."""

    table: Floats  # [distributions, intents]; the first are the intents themselves
    place: Ints  # NO_LABEL where nothing is known
    weight: Floats

    @classmethod
    def given(cls, corpus: Corpus) -> Self:
        place = np.where((corpus.split == TRAIN) & ~corpus.system, corpus.label, NO_LABEL)
        weight = ((place != NO_LABEL) & corpus.target).astype(np.float32)
        return cls(np.eye(len(corpus.intents), dtype=np.float32), place, weight)

    def of(self, rows: Ints) -> Floats:
        return self.table[self.place[rows]]

    def with_soft(self, rows: Ints, probabilities: Floats, weight: float) -> Self:
        place, weights = self.place.copy(), self.weight.copy()
        place[rows], weights[rows] = len(self.table) + np.arange(len(rows)), weight
        return replace(self, table=np.concatenate([self.table, probabilities]), place=place, weight=weights)


def unlabelled_turns(corpus: Corpus, targets: Targets, rng: np.random.Generator) -> Ints:
    """Gives the user turns of the training split that are worth an inferred label.

    They are the turns just before labelled samples, which tell the gate where shifts are, and as many others
    again, so that a large unlabelled pool neither drowns the labels nor slows training.
    """
    unknown = (corpus.split == TRAIN) & ~corpus.system & (targets.place == NO_LABEL)
    labelled = np.flatnonzero(targets.weight)
    before = corpus.previous[labelled]
    before = before[(before >= 0) & unknown[before]]
    others = np.setdiff1d(np.flatnonzero(unknown), before)
    return np.union1d(before, rng.permutation(others)[: len(labelled)])
