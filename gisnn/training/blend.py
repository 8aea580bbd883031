"""Trains the default model: first its n-gram path, then its Gated-ISNN, then the weights that join them.

The n-gram path comes first because it labels the unlabelled turns from which the network also learns, and
tells which tokens deserve the attention.
"""

from dataclasses import dataclass, replace

import numpy as np
import torch

from gisnn.data.corpus import TRAIN
from gisnn.inference.model import Model
from gisnn.messages import Message
from gisnn.networks.default import Default
from gisnn.networks.linear import Linear
from gisnn.progress import Progress, portion
from gisnn.recipes import Recipe
from gisnn.text.keys import Bools, Ints, find
from gisnn.training.calibration import calibrate_mix, fit_mix
from gisnn.training.data import TrainingData
from gisnn.training.fitting import Examples, fit
from gisnn.training.guidance import Guide
from gisnn.training.shallow import fit_linear
from gisnn.training.targets import Targets, unlabelled_turns
from gisnn.training.teacher import Teacher

_MAX_TAUGHT = 200_000
_REHEARSED, _CHANGED_REPEATS, _WARM_RATE = 0.5, 3, 0.15


@dataclass(frozen=True)
class WarmStart:
    """An earlier default model of the same dataset, and the corpus rows whose labels it has not seen."""

    model: Model
    changed: Bools


def train_linear(data: TrainingData) -> Model:
    model = data.untrained()
    assert isinstance(model.network, Linear)
    fit_linear(model.network, data, data.rows)
    calibrate_mix(model, data.corpus, data.held_out)
    _take_back_spared(model.network, data)
    return model


def train_blend(data: TrainingData, *, teacher: str | None, start: WarmStart | None, progress: Progress) -> Model:
    corpus, model = data.corpus, data.untrained()
    network = model.network
    assert isinstance(network, Default)
    tutor = Teacher(teacher, corpus, data.device) if teacher else None
    progress(0, Message("Fitting n-grams"))
    fit_linear(network.linear, data, data.rows)
    linear = replace(model, network=network.linear)
    calibrate_mix(linear, corpus, data.held_out)

    if tutor:
        targets = _taught(tutor, linear, data, portion(progress, 0, 0.95))
        _start_from_teacher(network, tutor, data)
        progress, model.about["teacher"] = portion(progress, 0.95, 1), teacher
    else:
        targets = Targets.given(corpus)
        unlabelled = unlabelled_turns(corpus, targets, data.rng)
        inferred = linear.score(corpus, unlabelled).probabilities
        targets = targets.with_soft(unlabelled, inferred, data.recipe.inferred_weight)

    rows = np.flatnonzero(targets.weight)
    recipe = model.recipe = _scheduled(data.recipe, len(rows), len(corpus.intents), data.device)
    if tutor and not data.recipe.epochs:
        recipe = replace(recipe, epochs=3 * recipe.epochs)  # soft targets bear longer training
    if start and not tutor and _continues(start.model, model):
        _copy_weights(start.model, model)
        model.learned = start.model.learned
        rows = _rehearsal(data, rows, start.changed)
        recipe = replace(recipe, epochs=max(recipe.epochs // 6, 1), shrinkage=0)
        recipe = replace(recipe, learning_rate=recipe.learning_rate * _WARM_RATE)
        model.about |= {"continued": True, "teacher": start.model.about.get("teacher")}
    guide = Guide.from_grams(linear, data, rows, recipe.epochs)
    examples = Examples(corpus, replace(data.encoded, bags=None), targets, rows, guide)
    fit(network.isnn, recipe, examples, rng=data.rng, progress=progress)
    progress(1, Message("Calibrating"))
    calibrate_mix(model, corpus, data.held_out)
    _take_back_spared(network.linear, data)
    return model


def _take_back_spared(linear: Linear, data: TrainingData) -> None:
    if len(data.all_rows) > len(data.rows):
        fit_linear(linear, data, data.all_rows)


def _scheduled(recipe: Recipe, samples: int, intents: int, device: torch.device) -> Recipe:
    """Fewer samples, or more intents, get more epochs; more samples, or a GPU, get larger batches."""
    epochs = np.clip(5 * (16_000 / samples) ** 0.35 * (max(intents, 4) / 4) ** 0.25, 2, 40)
    batch = np.clip(2 ** round(np.log2(samples / 128)), 16, 512) * (2 if device.type == "cuda" else 1)
    return replace(recipe, epochs=recipe.epochs or round(epochs), batch=recipe.batch or int(batch))


def _taught(teacher: Teacher, linear: Model, data: TrainingData, progress: Progress) -> Targets:
    """Every user turn of the training split, labelled or not, as the teacher and the n-grams read it together."""
    corpus, held_out = data.corpus, data.held_out
    teacher.fine_tune(data.rows, data.rng, portion(progress, 0, 0.75))
    turns = np.flatnonzero((corpus.split == TRAIN) & ~corpus.system)
    turns = np.sort(data.rng.permutation(turns)[:_MAX_TAUGHT])
    asked = np.concatenate([held_out, turns])
    grams = torch.from_numpy(linear.score(corpus, asked).probabilities).clamp(min=1e-9).log()
    paths = torch.stack([teacher.logits(asked, portion(progress, 0.75, 1)), grams], -1)
    mix = fit_mix(paths[: len(held_out)], corpus.label[held_out], torch.tensor([0.5, 0.5]))
    soft = (paths[len(held_out) :] @ mix).softmax(-1).numpy()
    given = Targets.given(corpus)
    labelled = given.weight[turns] > 0
    soft[labelled] = (soft[labelled] + given.of(turns[labelled])) / 2
    return given.with_soft(turns, soft, 1)


@torch.no_grad()
def _start_from_teacher(network: Default, teacher: Teacher, data: TrainingData) -> None:
    tokens, table = data.encoded.parsed.tokens, network.isnn.embed.table("token")
    ids, first = np.unique(data.encoded.ids[:, 0], return_index=True)
    owners = tokens.owner[first]
    words = [tokens.pieces(text)[at] for text, at in zip(owners, first - tokens.offsets[owners], strict=True)]
    table[ids] = 0.3 * teacher.vectors(words, table.shape[1]).to(table)


def _continues(earlier: Model, model: Model) -> bool:
    same_recipe = replace(earlier.recipe, epochs=0, batch=0) == replace(model.recipe, epochs=0, batch=0)
    old, new = earlier.vocabulary.lexicons, model.vocabulary.lexicons
    same_lists = list(old) == list(new) and all(np.array_equal(old[title], new[title]) for title in new)
    same_intents = (earlier.outputs, earlier.trained_groups) == (model.outputs, model.trained_groups)
    return same_recipe and same_lists and same_intents


@torch.no_grad()
def _copy_weights(earlier: Model, model: Model) -> None:
    """Embeddings follow their keys, since the vocabulary may have grown."""
    assert isinstance(earlier.network, Default) and isinstance(model.network, Default)
    source, target = earlier.network.isnn, model.network.isnn
    weights = source.state_dict()
    for channel in target.embed.tables:
        table = target.embed.table(channel)
        ids = find(earlier.vocabulary.tables[channel], model.vocabulary.tables[channel]) + 1
        weights[f"embed.tables.{channel}.weight"] = source.embed.table(channel)[np.append(0, ids)].to(table)
    target.load_state_dict(weights)


def _rehearsal(data: TrainingData, rows: Ints, changed: Bools) -> Ints:
    """The changed samples a few times, among a share of the other dialogues so that those are not forgotten."""
    dialogue = data.corpus.dialogue
    rehearsed = data.rng.random(dialogue[-1] + 1) < _REHEARSED
    return np.concatenate([rows[rehearsed[dialogue[rows]]], np.repeat(rows[changed[rows]], _CHANGED_REPEATS)])
