"""Trains the systems of the paper's Table 3."""

import numpy as np

from gisnn.corpus import TRAIN
from gisnn.model import Model
from gisnn.networks.bags import DBN
from gisnn.networks.layers import Embedder
from gisnn.progress import Progress, portion
from gisnn.training.descent import Lesson, descend
from gisnn.training.material import Material
from gisnn.training.pretraining import start_from_rbms, start_from_word2vec
from gisnn.training.shallow import fit_trees
from gisnn.training.targets import Targets


def train_network(material: Material, progress: Progress) -> Model:
    model, corpus, encoded = material.untrained(), material.corpus, material.encoded
    network, texts = model.network, corpus.text[corpus.split == TRAIN]
    if isinstance(network, DBN):
        start_from_rbms(network, encoded, texts, material.rng, portion(progress, 0, 0.5))
        progress = portion(progress, 0.5, 1)
    elif isinstance(network.embed, Embedder):
        progress(0, "Training word2vec")
        start_from_word2vec(network.embed, encoded, texts, material.seed)

    def accuracy() -> float:
        """With nothing held out every epoch ties, and the last is kept."""
        predicted = model.score(corpus, material.held_out).probabilities.argmax(1)
        return np.sum(predicted == corpus.label[material.held_out]) / max(len(predicted), 1)

    lesson = Lesson(corpus, encoded, Targets.given(corpus), material.rows)
    epoch = descend(network, material.recipe, lesson, validate=accuracy, rng=material.rng, progress=progress)
    model.about["epoch"] = epoch
    return model


def train_trees(material: Material, progress: Progress) -> Model:
    return material.model_with(*fit_trees(material, progress))
