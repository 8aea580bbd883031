"""Trains the default model: first its n-gram path, then its Gated-ISNN, then the weights that join them.

The n-gram path comes first because it labels the unlabelled turns from which the network also learns, and
tells which tokens deserve the attention.
"""

from dataclasses import dataclass, replace

import numpy as np
import torch
from scipy import sparse

from gisnn.inference.model import Model
from gisnn.linear.features import sample_matrix
from gisnn.linear.fitting import fit as fit_weights
from gisnn.messages import Message
from gisnn.networks.default import Default
from gisnn.networks.linear import Linear
from gisnn.progress import Progress, portion
from gisnn.recipes import Recipe
from gisnn.text.keys import Bools, Ints, find
from gisnn.training.calibration import calibrate_mix
from gisnn.training.data import Targets, TrainingData, unlabelled_turns
from gisnn.training.encoders import fine_tuning_schedule, main_directions
from gisnn.training.fitting import Examples, fit
from gisnn.training.guidance import Guide
from gisnn.training.new_intents import lacking_by_label, repeated_rows, with_made_up
from gisnn.training.slots import Tagging, fit_tagger
from gisnn.training.teacher import start_from_teacher, taught_targets

_GUIDE_READINGS = 30  # beside a fine-tuning, the targets of word attention cost next to nothing
_REPLAYED, _CHANGED_REPEATS, _WARM_RATE = 0.5, 3, 0.15


@dataclass(frozen=True)
class WarmStart:
    """A WarmStart holds an earlier default model of the dataset, and the rows whose labels it has not seen."""

    model: Model
    changed: Bools


def train_linear(data: TrainingData) -> Model:
    model = data.untrained()
    assert isinstance(model.network, Linear)
    _fit_linear(model.network, data, data.rows)
    calibrate_mix(model, data.corpus, data.held_out)
    _refit_on_all_rows(model.network, data)
    return model


def train_default(
    data: TrainingData, *, teacher: Model | None = None, start: WarmStart | None = None, progress: Progress
) -> Model:
    corpus, model = data.corpus, data.untrained()
    network = model.network
    assert isinstance(network, Default)
    progress(0, Message("Fitting n-grams"))
    _fit_linear(network.linear, data, data.rows)
    linear = replace(model, network=network.linear, encoder=replace(data.encoder, tuned=None), slots=[])
    calibrate_mix(linear, corpus, data.held_out)

    if teacher:
        targets = taught_targets(teacher, data, portion(progress, 0, 0.8))
        start_from_teacher(network, teacher, data)
        progress = portion(progress, 0.8, 1)
    else:
        targets = Targets.given(corpus)
        unlabelled = unlabelled_turns(corpus, targets, data.rng)
        inferred = linear.score(corpus, unlabelled).probabilities
        targets = targets.with_soft(unlabelled, inferred, data.recipe.inferred_weight)
        if data.encoder.tuned:  # they still guide the gate, but are not worth the encoder's time as samples
            targets.weight[unlabelled] = 0

    taggings = []
    if network.tagger:
        progress(0, Message("Fitting the slots"))
        taggings = [Tagging.of(one, data.encoded.tokens, data.slots) for one in (corpus, *data.variants)]
        missing = np.flatnonzero((taggings[0].lengths > 0) & (targets.weight == 0))  # these need an intent too
        targets = targets.with_soft(missing, linear.score(corpus, missing).probabilities, data.recipe.inferred_weight)
        fit_tagger(network.tagger, taggings, data.encoded, targets.table.argmax(1)[targets.place], data.rng)
    rows = np.flatnonzero(targets.weight)
    schedule = fine_tuning_schedule if data.encoder.tuned else _scheduled
    recipe = model.recipe = schedule(data.recipe, len(rows), len(corpus.intents), data.device)
    if teacher and not data.recipe.epochs:
        recipe = replace(recipe, epochs=3 * recipe.epochs)  # soft targets bear longer training
    if start and not teacher and _continues(start.model, model):
        _copy_weights(start.model, model)
        model.learned, model.validated = start.model.learned, start.model.validated
        rows = _replay(data, rows, start.changed)
        recipe = replace(recipe, epochs=max(recipe.epochs // 6, 1), shrinkage=0)
        recipe = replace(recipe, learning_rate=recipe.learning_rate * _WARM_RATE)
        model.about |= {"continued": True, "teacher": start.model.about.get("teacher")}
    rows = np.concatenate([rows, repeated_rows(data)])
    if taggings:  # the tags' loss would otherwise crowd out those of the attention
        recipe = replace(recipe, word_weight=2 * recipe.word_weight, turn_weight=2.5 * recipe.turn_weight)
    guide = Guide.from_grams(linear, data, rows, _GUIDE_READINGS if data.encoder.tuned else recipe.epochs)
    examples = Examples(corpus, data.encoder, replace(data.encoded, bags=None), targets, rows, guide)
    fit(network.isnn, recipe, examples, taggings=taggings, rng=data.rng, progress=progress)
    progress(1, Message("Calibrating"))
    calibrate_mix(model, corpus, data.held_out)
    _refit_on_all_rows(network.linear, data)
    return model


def _refit_on_all_rows(linear: Linear, data: TrainingData) -> None:
    if len(data.all_rows) > len(data.rows):
        _fit_linear(linear, data, data.all_rows)


def _scheduled(recipe: Recipe, samples: int, intents: int, device: torch.device) -> Recipe:
    """Fewer samples, or more intents, get more epochs; more samples, or a GPU, get larger batches."""
    epochs = np.clip(5 * (16_000 / samples) ** 0.35 * (max(intents, 4) / 4) ** 0.25, 2, 40)
    batch = np.clip(2 ** round(np.log2(samples / 128)), 16, 512) * (2 if device.type == "cuda" else 1)
    return replace(recipe, epochs=recipe.epochs or round(epochs), batch=recipe.batch or int(batch))


def _continues(earlier: Model, model: Model) -> bool:
    same_recipe = replace(earlier.recipe, epochs=0, batch=0) == replace(model.recipe, epochs=0, batch=0)
    old, new = earlier.encoder.vocabulary.lexicons, model.encoder.vocabulary.lexicons
    same_lists = list(old) == list(new) and all(np.array_equal(old[title], new[title]) for title in new)
    same_intents = (earlier.outputs, earlier.trained_groups) == (model.outputs, model.trained_groups)
    pins = [one.encoder.pin and one.encoder.pin.digest for one in (earlier, model)]
    same_encoder = pins[0] == pins[1] and not (earlier.encoder.fine_tuned or model.encoder.fine_tuned)
    return same_recipe and same_encoder and same_lists and same_intents and earlier.slots == model.slots


@torch.no_grad()
def _copy_weights(earlier: Model, model: Model) -> None:
    """Embeddings follow their keys, since the vocabulary may have grown."""
    assert isinstance(earlier.network, Default) and isinstance(model.network, Default)
    source, target = earlier.network.isnn, model.network.isnn
    weights = source.state_dict()
    for channel in target.embed.tables:
        table = target.embed.table(channel)
        ids = find(earlier.encoder.vocabulary.tables[channel], model.encoder.vocabulary.tables[channel]) + 1
        weights[f"embed.tables.{channel}.weight"] = source.embed.table(channel)[np.append(0, ids)].to(table)
    target.load_state_dict(weights)


def _replay(data: TrainingData, rows: Ints, changed: Bools) -> Ints:
    """Gives the changed samples a few times, among a share of the other dialogues so that those are not forgotten."""
    dialogue = data.corpus.dialogue
    replayed = data.rng.random(dialogue[-1] + 1) < _REPLAYED
    return np.concatenate([rows[replayed[dialogue[rows]]], np.repeat(rows[changed[rows]], _CHANGED_REPEATS)])


def _fit_linear(linear: Linear, data: TrainingData, rows: Ints) -> None:
    """Fits the weights of the n-grams and, together with them, those of a frozen encoder's vectors."""
    corpus, window = data.corpus, data.recipe.history
    bags, basis = data.encoded.matrix, main_directions(data, rows)
    grams = bags.shape[1]
    if basis is not None and data.encoded.vectors is not None:
        bags = sparse.hstack([bags, sparse.csr_matrix(data.encoded.vectors @ basis)], "csr")
    matrix, labels = sample_matrix(corpus, bags, rows, window), corpus.label[rows]
    if lacking := lacking_by_label(data):
        matrix, labels = with_made_up(matrix, labels, lacking, 2 * bags.shape[1], data.seed)  # not the older history
    found = fit_weights(matrix, labels, len(corpus.intents), seed=data.seed)
    weight = torch.from_numpy(found.weight).flatten(1)
    with torch.no_grad():
        linear.weight.copy_(weight[:grams])
        linear.bias.copy_(torch.from_numpy(found.bias))
        if linear.dense is not None:
            linear.dense.copy_(torch.from_numpy(basis) @ weight[grams:])
