"""Puts a pretrained encoder under the default model for training, frozen or to be fine-tuned."""

from dataclasses import replace

import numpy as np
import torch

from gisnn.messages import Message
from gisnn.pretrained import Pretrained
from gisnn.pretrained.transformer import Transformer
from gisnn.pretrained.uses import FineTuned, Frozen
from gisnn.progress import Progress
from gisnn.recipes import Recipe
from gisnn.text.keys import Floats, Ints, distinct
from gisnn.training.data import TrainingData

_VECTOR_LENGTH = 0.4  # in the default model's linear path, beside 1 for the n-grams; the linear model alone has 1
_ENOUGH_LABELS = 100  # an intent, beyond which that length falls
_MOST_DIRECTIONS, _FEWEST_DIRECTIONS, _MOST_CELLS = 256, 16, 10_000_000
_TEXTS_FOR_DIRECTIONS = 10_000


def with_frozen(data: TrainingData, pretrained: Pretrained, progress: Progress) -> TrainingData:
    """Gives the corpus's texts their vectors. A variant's own texts get none, since no later training would use it."""
    texts, own = data.corpus.texts, distinct(data.corpus.text)
    found = pretrained.vectors([texts[text] for text in own.tolist()], device=str(data.device), progress=progress)
    frozen = Frozen(pretrained, found.mean(0, np.float32), data.device)
    vectors = np.zeros((len(texts), pretrained.pin.width), np.float16)
    found -= frozen.centre
    vectors[own] = found
    return replace(data, encoder=replace(data.encoder, frozen=frozen), encoded=replace(data.encoded, vectors=vectors))


def with_fine_tuned(data: TrainingData, pretrained: Pretrained, progress: Progress) -> TrainingData:
    progress(0, Message("Loading {name}", name=pretrained.pin.name))
    tuned = FineTuned(pretrained.pin, Transformer.load(pretrained, data.device))
    return replace(data, encoder=replace(data.encoder, tuned=tuned))


def main_directions(data: TrainingData, rows: Ints) -> Floats | None:
    """Gives [E, K], which turns a frozen encoder's vector into K features of the linear model, or None without one.

    Word attention cannot show what those features decide, and they add no accuracy once labels are plenty, so they
    then weigh less. More samples also get fewer of them, so that the fit's time and memory stay bounded.
    """
    if data.encoded.vectors is None:
        return None
    texts = distinct(data.corpus.text)
    vectors = data.encoded.vectors[texts[:: len(texts) // _TEXTS_FOR_DIRECTIONS + 1]].astype(np.float32)
    variances, directions = np.linalg.eigh(vectors.T @ vectors / len(vectors))
    need, length = 1.0, 1.0
    if data.recipe.network == "default":
        need = min(_ENOUGH_LABELS * len(data.corpus.intents) / len(rows), 1)
        length = _VECTOR_LENGTH * need
    count = max(min(round(_MOST_DIRECTIONS * need), _MOST_CELLS // len(rows)), _FEWEST_DIRECTIONS)
    return directions[:, -count:] * np.float32(length / np.sqrt(variances.sum() + 1e-9))


def fine_tuning_schedule(recipe: Recipe, samples: int, intents: int, device: torch.device) -> Recipe:
    """Fewer samples, or more intents, get more epochs. A larger batch gets a higher rate."""
    epochs = np.clip(3 * (12_000 / samples) ** 0.3 * (max(intents, 16) / 16) ** 0.25, 1, 15)
    batch = recipe.batch or int(np.clip(2 ** round(np.log2(samples / 256)), 16, 128))
    rate = recipe.encoder_rate or 5e-5 * (batch / 32) ** 0.5
    return replace(
        recipe,
        epochs=recipe.epochs or round(epochs),
        batch=batch,
        encoder_rate=rate,
        learning_rate=recipe.learning_rate / 2,
    )
