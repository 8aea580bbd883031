"""Teaches the default model's attention and gate what they should show, through three more terms of the loss."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from gisnn.data.corpus import NO_LABEL, Corpus
from gisnn.inference.batching import Samples, tensors
from gisnn.inference.model import Model
from gisnn.networks.base import Layout, Output
from gisnn.networks.linear import Linear
from gisnn.recipes import Recipe
from gisnn.results import log_odds
from gisnn.text.keys import Floats, Ints, distinct, spans
from gisnn.text.vocabulary import Encoded
from gisnn.training.data import Targets, TrainingData

_SHARPNESS = 4  # a token's share of the attention follows this power of its deletion's cost
_SOFTNESS = 3  # attention is compared with its target at this power, since attention as sharp costs accuracy
_MOST_TOKENS, _TOKENS_TOGETHER = 4_000_000, 200_000
_MOST_ENCODED = 80_000  # tokens of shortened texts that a frozen encoder is given to read
_UNCLEAR_WEIGHT = 6  # added to the gate's loss for the few turns that are unclear without their topic's history
_CLEAR, _UNCLEAR = 0.9, 0.5  # the label's probability from the turn's own n-grams


@dataclass(frozen=True)
class Guide:
    """A Guide holds what the n-gram model, which is fitted first, says about each text of the corpus."""

    encoded: Encoded
    words: Floats  # [tokens] the attention that each token should have; zero throughout a text that has no target
    alone: Floats  # [texts, intents] the probabilities without any history
    same_topic: Floats  # [intents, intents] 1 where two intents share a topic

    @classmethod
    def from_grams(cls, linear: Model, data: TrainingData, rows: Ints, epochs: int) -> Self:
        """`rows` are the samples that will be learned. Finding the targets reads as much text as `epochs` do."""
        encoded, groups = data.encoded, linear.trained_groups
        offsets = encoded.tokens.offsets
        lengths, logits = np.diff(offsets), _logits(linear, encoded)
        words = np.zeros(offsets[-1], np.float32)
        learned = distinct(np.concatenate([one.text[rows] for one in (data.corpus, *data.variants)]))
        shortened = _shortened_vectors(data, lengths)
        for texts in _affordable(learned, lengths, epochs, data.rng):
            targets = _word_targets(linear, data, texts, logits[texts], shortened)
            words[spans(offsets[texts], lengths[texts])] = targets
        same_topic = np.equal.outer(groups, groups).astype(np.float32)
        return cls(encoded, words, torch.from_numpy(logits).softmax(1).numpy(), same_topic)

    def word_loss(self, attention: Tensor, layout: Layout, kept: Tensor, texts: Ints) -> Tensor:
        """Draws word attention to the tokens whose deletion costs the n-gram model most.

        `layout` places the tokens of `texts` in `attention` [R, W], and `kept` is false where dropout hid the token.
        """
        offsets = self.encoded.tokens.offsets
        wanted = self.words[spans(offsets[texts], offsets[texts + 1] - offsets[texts])]
        (target,) = tensors(attention.device, wanted / max(wanted.sum(), 1))
        sharp = attention**_SOFTNESS
        sharp = sharp / layout.reduce(sharp)[layout.owner].clamp(min=1e-12)
        losses = -(sharp + 1e-6).log() * kept
        return (torch.zeros_like(losses).masked_scatter(layout.filled, target) * losses).sum()

    def history_losses(
        self, output: Output, recipe: Recipe, corpus: Corpus, targets: Targets, rows: Ints, samples: Samples
    ) -> Tensor:
        """Gives each sample's loss for turn attention and the gate.

        Attention is drawn to the turns on the label's topic, and the label's own loss chooses among them. The gate
        should be open where the topic stays, and where the turn is unclear alone, so that the history must decide.
        """
        assert output.gate is not None and output.turn_attention is not None
        label = targets.of(rows)
        topic = label @ self.same_topic

        def on_topic(turns: Ints) -> Floats:
            known = (turns >= 0) & (targets.place[turns] != NO_LABEL)
            return (targets.of(turns) * topic[:, None]).sum(-1) * known

        steps = np.arange(samples.history.shape[1])
        history = np.minimum((rows - samples.depth)[:, None] + steps, rows[:, None])
        # A reply has its question's topic.
        answered = np.where(corpus.system[history], corpus.previous[history], history)
        relevant = on_topic(answered) * (steps < samples.depth[:, None])
        previous, found = corpus.previous[rows], relevant.max(1)
        clarity = (self.alone[corpus.text[rows]] * label).sum(-1)
        unclear = ((_CLEAR - clarity) / (_CLEAR - _UNCLEAR)).clip(0, 1)
        should_open = np.maximum(on_topic(previous[:, None])[:, 0], unclear).clip(0, 1)
        judged = (samples.depth > 0) & (previous >= 0) & (targets.place[previous] != NO_LABEL)

        share, turn_weight, gate_target, gate_weight = tensors(
            output.gate.device,
            relevant / np.maximum(found, 1e-6)[:, None],
            found,
            should_open,
            judged * (1 + _UNCLEAR_WEIGHT * unclear * found),
        )
        attention = -((output.turn_attention * share).sum(1) + 1e-4).log()
        odds = output.gate.mean(-1).logit(1e-6)
        gate = F.binary_cross_entropy_with_logits(odds, gate_target, reduction="none")
        return recipe.turn_weight * turn_weight * attention + recipe.gate_weight * gate_weight * gate


def _affordable(texts: Ints, lengths: Ints, readings: int, rng: np.random.Generator) -> list[Ints]:
    """Draws as many texts as that many readings of them all would pay for, and gives them in parts.

    Deleting each token of a text in turn means reading its length squared, so short texts are drawn more often.
    """
    budget = min(readings * lengths[texts].sum(), _MOST_TOKENS)
    texts = texts[(lengths[texts] > 1) & (lengths[texts] ** 2 <= budget)]
    texts = texts[np.argsort(lengths[texts] * rng.random(len(texts)))]
    spent = np.cumsum(lengths[texts] ** 2)
    texts, part = texts[spent <= budget], spent[spent <= budget] // _TOKENS_TOGETHER
    return [texts[part == number] for number in distinct(part)]


def _shortened_vectors(data: TrainingData, lengths: Ints) -> dict[int, Floats]:
    """Gives, for each labelled text, a frozen encoder's vectors of it without each of its tokens.

    They cost ten times what the texts did, which pays only where labels are few and the vector decides most.
    """
    texts = distinct(data.corpus.text[data.rows])
    texts = texts[lengths[texts] > 1]
    if not (data.encoder.frozen and 0 < (lengths[texts] ** 2).sum() <= _MOST_ENCODED):
        return {}
    deletions = [one for text in texts.tolist() for one in data.encoded.tokens.deletions(text)]
    vectors = np.split(data.encoder.frozen.vectors(deletions), np.cumsum(lengths[texts])[:-1])
    return dict(zip(texts.tolist(), vectors, strict=True))


def _word_targets(linear: Model, data: TrainingData, texts: Ints, logits: Floats, read: dict[int, Floats]) -> Floats:
    """Shares out 1 among each text's tokens, by what deleting each costs the log-odds of the text's answer.

    With a frozen encoder, a text that is not in `read` keeps its whole vector.
    """
    tokens = data.encoded.tokens
    lengths = tokens.offsets[texts + 1] - tokens.offsets[texts]
    starts, owner = np.cumsum(lengths) - lengths, np.repeat(np.arange(len(texts)), lengths)
    deletions = [one for text in texts.tolist() for one in tokens.deletions(text)]
    folds = None if data.folds is None else data.folds[texts][owner]
    shortened = replace(data.encoder, frozen=None).encode(deletions, folds)
    if data.encoded.vectors is not None:
        vectors = data.encoded.vectors[texts][owner]
        for at in np.flatnonzero(np.isin(texts, list(read))):
            vectors[owner == at] = read[texts[at]]
        shortened = replace(shortened, vectors=vectors)
    answers = logits.argmax(1)
    cost = (log_odds(logits, answers)[owner] - log_odds(_logits(linear, shortened), answers[owner])).clip(0)
    share = (cost / np.maximum.reduceat(cost, starts).clip(1e-3)[owner] + 0.01) ** _SHARPNESS
    return share / np.add.reduceat(share, starts)[owner]


def _logits(linear: Model, encoded: Encoded) -> Floats:
    """Gives the n-gram model's logits for each text as a turn without history."""
    network = linear.network
    assert isinstance(network, Linear)
    weight, bias = (values.detach().cpu().numpy() for values in (network.weight, network.bias))
    logits = encoded.matrix @ weight[:, : len(bias)] + bias
    if network.dense is not None:
        logits += encoded.vectors @ network.dense.detach().cpu().numpy()[:, : len(bias)]
    return logits * network.mix[0].item()
