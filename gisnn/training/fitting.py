"""Holds the training loop of every neural network."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.optim.adamw import adamw

from gisnn.data.corpus import NO_LABEL, Corpus
from gisnn.inference.batching import decide, samples_at, tensors
from gisnn.inference.devices import mixed_precision
from gisnn.inference.encoder import TurnEncoder
from gisnn.messages import Message
from gisnn.networks.base import Network, Turns
from gisnn.progress import Progress
from gisnn.recipes import Recipe
from gisnn.text.keys import Ints
from gisnn.text.vocabulary import UNKNOWN, Encoded
from gisnn.training.data import Targets
from gisnn.training.guidance import Guide
from gisnn.training.slots import Tagging, tagging_for

_RUN = 4  # samples of one dialogue that share a batch, and so their encoded turns
_RUN_IN_FINE_TUNING, _ENCODER_DECAY = 16, 0.01


@dataclass(frozen=True)
class Examples:
    """Examples are the samples to learn from. A row may be listed more than once."""

    corpus: Corpus
    encoder: TurnEncoder
    encoded: Encoded
    targets: Targets
    rows: Ints
    guide: Guide | None = None
    tagging: Tagging | None = None


def fit(
    network: Network,
    recipe: Recipe,
    examples: Examples,
    *,
    taggings: Sequence[Tagging] = (),
    validate: Callable[[], float] | None = None,
    rng: np.random.Generator,
    progress: Progress,
) -> int:
    """Trains in place and returns the epoch kept: the best by `validate`, or without it the last.

    A network with slots needs the `taggings` of the corpus and of its variants.
    """
    per_epoch = math.ceil(len(examples.rows) / recipe.batch)
    steps = recipe.epochs * per_epoch
    decay = recipe.shrinkage / (recipe.learning_rate * steps / 2)  # the same in all, however long training is
    optimizer, tuned = AdamW(network.parameters(), decay), examples.encoder.tuned
    encoder_optimizer = AdamW(tuned.transformer.start_tuning(), _ENCODER_DECAY) if tuned else None
    best_score, best_epoch, best_weights = -math.inf, recipe.epochs, None
    for epoch in range(1, recipe.epochs + 1):
        network.train()
        if taggings:
            tagging = tagging_for(taggings, recipe.epochs - epoch)
            examples = replace(examples, corpus=tagging.corpus, tagging=tagging)
        for step, rows in enumerate(_batches(examples, recipe, rng), (epoch - 1) * per_epoch):
            progress(step / steps, Message("Epoch {epoch} of {epochs}", epoch=epoch, epochs=recipe.epochs))
            with mixed_precision(network.device):
                loss = batch_loss(network, recipe, examples, rows, rng)
            loss.backward()
            share = one_cycle(step, steps) if recipe.tuned else 1
            optimizer.step(recipe.learning_rate * share)
            if encoder_optimizer:
                encoder_optimizer.step(recipe.encoder_rate * share, max_norm=1)
        network.eval()
        if validate:
            if (score := validate()) >= best_score:
                best_score, best_epoch, best_weights = score, epoch, deepcopy(network.state_dict())
            elif epoch - best_epoch >= recipe.patience:
                break
    if best_weights:
        network.load_state_dict(best_weights)
    if tuned:
        tuned.transformer.finish(tuned.transformer.changes())
    return best_epoch


def batch_loss(network: Network, recipe: Recipe, examples: Examples, rows: Ints, rng: np.random.Generator) -> Tensor:
    """Computes equations 23 and 24, plus the default model's terms for its attention and its gate."""
    corpus, targets = examples.corpus, examples.targets
    samples = samples_at(corpus, rows, recipe.history)
    samples = replace(samples, depth=samples.depth * (rng.random(len(rows)) >= recipe.history_dropout))
    learned = np.bincount(samples.current, minlength=len(samples.texts)) > 0
    turns = examples.encoder.pack(network, examples.encoded, samples.texts, learned=learned)
    dropped = _drop_tokens(turns, recipe)
    vectors, attention, tags = network.encode_with_tags(dropped)
    output = decide(network, vectors, samples)

    previous = corpus.previous[rows]
    known = (previous >= 0) & (targets.place[previous] != NO_LABEL)
    now, before, weight, aux_weight = tensors(
        network.device,
        targets.of(rows),
        targets.of(np.where(known, previous, rows)),
        targets.weight[rows],
        targets.weight[rows] * (samples.depth > 0),
    )
    losses = weight * F.cross_entropy(output.logits.float(), now, reduction="none")
    if output.aux_logits is not None:
        aux = F.cross_entropy(output.aux_logits.float(), before, reduction="none")
        losses = losses + recipe.aux_weight * aux_weight * aux
    if tagging := examples.tagging:
        assert tags is not None
        losses = losses + tagging.loss(tags, turns.layout, samples.current, rows)
    if not (guide := examples.guide):
        return losses.mean()
    assert attention is not None
    losses = losses + weight * guide.history_losses(output, recipe, corpus, targets, rows, samples)
    kept = dropped.ids[..., 0] == turns.ids[..., 0]
    return losses.mean() + recipe.word_weight * guide.word_loss(attention, turns.layout, kept, samples.texts)


def _drop_tokens(turns: Turns, recipe: Recipe) -> Turns:
    """Makes some tokens unknown, and three times as many bigrams. Finals stay, as after a recognition error."""
    if not recipe.token_dropout:
        return turns
    rates = torch.zeros(turns.ids.shape[-1])
    rates[0] = recipe.token_dropout
    if recipe.bigram_size:
        rates[1 + bool(recipe.final_size)] = 3 * recipe.token_dropout
    chance = torch.rand(*turns.ids.shape[:2], 1, device=turns.ids.device)
    return replace(turns, ids=turns.ids.masked_fill(chance < rates.to(chance.device), UNKNOWN))


def _batches(examples: Examples, recipe: Recipe, rng: np.random.Generator) -> Iterator[Ints]:
    rows = examples.rows
    if recipe.tuned:
        position = examples.corpus.position[rows]
        run = rows - position % (_RUN_IN_FINE_TUNING if examples.encoder.tuned else _RUN)  # where each run starts
        rows = rows[np.argsort(rng.random(len(examples.corpus.text))[run], kind="stable")]
    else:
        rows = rng.permutation(rows)
    for start in range(0, len(rows), recipe.batch):
        yield rows[start : start + recipe.batch]


class AdamW:
    """This calls torch's function, because its AdamW class imports the compiler and so adds a second to training.

    A weight in bfloat16 would lose small steps, so they are taken on a copy in float32, which the weight follows.
    """

    def __init__(self, weights: Iterable[Tensor], weight_decay: float) -> None:
        self.weight_decay, self.state = weight_decay, list[tuple[Any, ...]]()
        for weight in weights:
            exact = weight.detach().float()
            self.state.append((weight, exact, torch.zeros_like(exact), torch.zeros_like(exact), exact.new_zeros(())))

    @torch.no_grad()
    def step(self, rate: float, *, max_norm: float | None = None) -> None:
        """Follows the weights' gradients, and clears them."""
        state = [one for one in self.state if one[0].grad is not None]
        settings = {"beta1": 0.9, "beta2": 0.999, "eps": 1e-8, "amsgrad": False, "maximize": False, "fused": True}
        settings |= {"lr": rate, "weight_decay": self.weight_decay}
        excess = None
        if max_norm:
            excess = (nn.utils.get_total_norm([one[0].grad for one in state]).float() / max_norm).clamp(min=1)
        # A CPU converts one gradient at a time, which then stays in its cache.
        size = 1 if any(one[0].is_cpu and one[0].dtype != torch.float32 for one in state) else len(state)
        for start in range(0, len(state), size):
            weights, exact, means, squares, steps = map(list, zip(*state[start : start + size], strict=True))
            gradients = [weight.grad.float() for weight in weights]
            adamw(exact, gradients, means, squares, [], steps, grad_scale=excess, **settings)  # type: ignore[arg-type]
            for weight, copy in zip(weights, exact, strict=True):
                weight.grad = None
                if weight.dtype != copy.dtype:
                    weight.copy_(copy)


def one_cycle(step: int, steps: int) -> float:
    """Gives the share of the learning rate to use: up for a tenth of the steps, then down to zero."""
    done = (step + 0.5) / steps
    return min(done / 0.1, (1 - done) / 0.9)
