"""Trains the default model: first its n-gram path, then its Gated-ISNN, then the weights that join them.

The n-gram path comes first because it labels the unlabelled turns from which the network also learns, and
tells which tokens deserve the attention.
"""

import warnings
from dataclasses import dataclass, replace

import numpy as np
import torch
from scipy import sparse

from gisnn.data.corpus import TRAIN
from gisnn.inference.batching import samples_at, tensors
from gisnn.inference.model import Model
from gisnn.messages import Message
from gisnn.networks.default import Default
from gisnn.networks.linear import SOURCES, Linear, history_shares
from gisnn.progress import Progress, portion
from gisnn.recipes import Recipe
from gisnn.text.keys import Bools, Ints, find
from gisnn.training.calibration import calibrate_mix, fit_mix
from gisnn.training.data import Targets, TrainingData, unlabelled_turns
from gisnn.training.fitting import Examples, fit
from gisnn.training.guidance import Guide
from gisnn.training.slots import Tagging, fit_tagger
from gisnn.training.teacher import Teacher

_MAX_TAUGHT = 200_000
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
    data: TrainingData, *, teacher_name: str | None, start: WarmStart | None, progress: Progress
) -> Model:
    corpus, model = data.corpus, data.untrained()
    network = model.network
    assert isinstance(network, Default)
    teacher = Teacher(teacher_name, corpus, data.device) if teacher_name else None
    progress(0, Message("Fitting n-grams"))
    _fit_linear(network.linear, data, data.rows)
    linear = replace(model, network=network.linear, slots=[])
    calibrate_mix(linear, corpus, data.held_out)

    if teacher:
        targets = _taught(teacher, linear, data, portion(progress, 0, 0.95))
        _start_from_teacher(network, teacher, data)
        progress, model.about["teacher"] = portion(progress, 0.95, 1), teacher_name
    else:
        targets = Targets.given(corpus)
        unlabelled = unlabelled_turns(corpus, targets, data.rng)
        inferred = linear.score(corpus, unlabelled).probabilities
        targets = targets.with_soft(unlabelled, inferred, data.recipe.inferred_weight)

    taggings = []
    if network.tagger:
        progress(0, Message("Fitting the slots"))
        taggings = [Tagging.of(one, data.encoded.tokens, data.slots) for one in (corpus, *data.variants)]
        missing = np.flatnonzero((taggings[0].lengths > 0) & (targets.weight == 0))  # these need an intent too
        targets = targets.with_soft(missing, linear.score(corpus, missing).probabilities, data.recipe.inferred_weight)
        fit_tagger(network.tagger, taggings, data.encoded, targets.table.argmax(1)[targets.place], data.rng)
    rows = np.flatnonzero(targets.weight)
    recipe = model.recipe = _scheduled(data.recipe, len(rows), len(corpus.intents), data.device)
    if teacher and not data.recipe.epochs:
        recipe = replace(recipe, epochs=3 * recipe.epochs)  # soft targets bear longer training
    if start and not teacher and _continues(start.model, model):
        _copy_weights(start.model, model)
        model.learned = start.model.learned
        rows = _replay(data, rows, start.changed)
        recipe = replace(recipe, epochs=max(recipe.epochs // 6, 1), shrinkage=0)
        recipe = replace(recipe, learning_rate=recipe.learning_rate * _WARM_RATE)
        model.about |= {"continued": True, "teacher": start.model.about.get("teacher")}
    if taggings:  # the tags' loss would otherwise crowd out those of the attention
        recipe = replace(recipe, word_weight=2 * recipe.word_weight, turn_weight=2.5 * recipe.turn_weight)
    guide = Guide.from_grams(linear, data, rows, recipe.epochs)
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


def _taught(teacher: Teacher, linear: Model, data: TrainingData, progress: Progress) -> Targets:
    """Gives every user turn of the training split a target, as the teacher and the n-grams read it together."""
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
    tokens, table = data.encoded.tokens, network.isnn.embed.table("token")
    ids, first = np.unique(data.encoded.ids[:, 0], return_index=True)
    owners = tokens.owner[first]
    words = [tokens.pieces(text)[at] for text, at in zip(owners, first - tokens.offsets[owners], strict=True)]
    table[ids] = 0.3 * teacher.vectors(words, table.shape[1]).to(table)


def _continues(earlier: Model, model: Model) -> bool:
    same_recipe = replace(earlier.recipe, epochs=0, batch=0) == replace(model.recipe, epochs=0, batch=0)
    old, new = earlier.encoder.vocabulary.lexicons, model.encoder.vocabulary.lexicons
    same_lists = list(old) == list(new) and all(np.array_equal(old[title], new[title]) for title in new)
    same_intents = (earlier.outputs, earlier.trained_groups) == (model.outputs, model.trained_groups)
    return same_recipe and same_lists and same_intents and earlier.slots == model.slots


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
    """Fits a support vector machine for each intent."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.svm import LinearSVC

    corpus, seed = data.corpus, data.seed
    samples = samples_at(corpus, rows, data.recipe.history)
    bags = data.encoded.matrix[samples.texts]
    shares = history_shares(*tensors(torch.device("cpu"), samples.system, samples.depth)).numpy()
    blocks = [bags[samples.current]]
    for source in range(SOURCES - 1):
        sample, turn = np.nonzero(shares[..., source])
        picks = (shares[sample, turn, source], (sample, samples.history[sample, turn]))
        blocks.append(sparse.csr_matrix(picks, (len(rows), len(samples.texts))) @ bags)
    machine = LinearSVC(C=0.8, tol=0.05, dual=True, max_iter=100, random_state=seed)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        machine.fit(sparse.hstack(blocks, "csr"), corpus.label[rows])
    signs = np.array([[-0.5], [0.5]]) if len(corpus.intents) == 2 else 1  # two intents share one machine
    weight = (signs * machine.coef_).reshape(len(corpus.intents), SOURCES, -1)
    with torch.no_grad():
        linear.weight.copy_(torch.from_numpy(weight).permute(2, 1, 0).flatten(1))
        linear.bias.copy_(torch.from_numpy((signs * machine.intercept_[:, None]).ravel()))
