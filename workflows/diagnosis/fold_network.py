"""Trains the network of one fold, in a fraction of the time that the whole default model takes."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np
import torch

from gisnn.data.corpus import TEST, TRAIN, Corpus
from gisnn.inference.devices import choose_device, enough_memory
from gisnn.inference.model import Model
from gisnn.networks.default import Default
from gisnn.progress import Progress
from gisnn.recipes import RECIPES
from gisnn.training.data import Targets, prepare
from gisnn.training.fitting import Examples, fit

_RECIPE = replace(RECIPES["default"], grams=("tokens",))  # its own n-gram path is never fitted or asked


@enough_memory()
def train_fold_network(
    corpus: Corpus, lexicons: Mapping[str, Iterable[str]], *, seed: int, device: str | None, progress: Progress
) -> Model:
    """Learns from all the labelled samples outside the test split. The corpus must have no spans."""
    torch.manual_seed(seed)
    lists = {title: list(names) for title, names in lexicons.items()}
    data = prepare(corpus.select(corpus.split != TEST), _RECIPE, lists, choose_device(device), seed)
    model, learned = data.untrained(), replace(data.corpus, split=np.full_like(data.corpus.split, TRAIN))
    samples = len(rows := learned.labelled(TRAIN))
    assert isinstance(model.network, Default)
    # It trains more briefly than the default model, and so has less time to learn the wrong labels by heart.
    epochs = np.clip(4 * (8000 / samples) ** 0.35 * (max(len(model.intents), 10) / 10) ** 0.25, 2, 30)
    batch = np.clip(2 ** round(np.log2(samples / 64)), 16, 512)
    recipe = replace(_RECIPE, epochs=round(epochs), batch=int(batch))
    encoded = replace(data.encoded, bags=None)
    examples = Examples(learned, data.encoder, encoded, Targets.given(learned), rows)
    fit(model.network.isnn, recipe, examples, rng=data.rng, progress=progress)
    return replace(model, network=model.network.isnn.requires_grad_(False))
