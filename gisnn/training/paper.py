"""Trains the systems of the paper's Table 3."""

import numpy as np

from gisnn.data.corpus import TRAIN
from gisnn.inference.model import Model
from gisnn.messages import Message
from gisnn.networks.bags import DBN
from gisnn.networks.layers import Embedder
from gisnn.progress import Progress, portion
from gisnn.training.data import TrainingData
from gisnn.training.fitting import Examples, fit
from gisnn.training.pretraining import start_from_rbms, start_from_word2vec
from gisnn.training.shallow import fit_trees
from gisnn.training.targets import Targets


def train_network(data: TrainingData, progress: Progress) -> Model:
    model, corpus, encoded = data.untrained(), data.corpus, data.encoded
    network, texts = model.network, corpus.text[corpus.split == TRAIN]
    if isinstance(network, DBN):
        start_from_rbms(network, encoded, texts, data.rng, portion(progress, 0, 0.5))
        progress = portion(progress, 0.5, 1)
    elif isinstance(network.embed, Embedder):
        progress(0, Message("Training word2vec"))
        start_from_word2vec(network.embed, encoded, texts, data.seed)

    def accuracy() -> float:
        """With nothing held out every epoch ties, and the last is kept."""
        predicted = model.score(corpus, data.held_out).probabilities.argmax(1)
        return np.sum(predicted == corpus.label[data.held_out]) / max(len(predicted), 1)

    examples = Examples(corpus, encoded, Targets.given(corpus), data.rows)
    epoch = fit(network, data.recipe, examples, validate=accuracy, rng=data.rng, progress=progress)
    model.about["epoch"] = epoch
    return model


def train_trees(data: TrainingData, progress: Progress) -> Model:
    return data.model_with(*fit_trees(data, progress))
