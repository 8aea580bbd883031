"""Explains why a model decided as it did for one dialogue.

Attribution varies each token's presence from 0 to 1. That scales the token's embedding and every n-gram that
covers it, so it accounts for all paths of every network, and it puts no hooks on the shared model. Within a
pretrained encoder it scales how much the token is attended to, so an absent token is missing from the others' states.
"""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from gisnn.dialogue import Turn
from gisnn.inference.batching import tensors
from gisnn.inference.encoder import TurnEncoder
from gisnn.networks.base import History, Network, Output
from gisnn.results import Attribution, Explanation, Scores, TurnExplanation
from gisnn.spans import Spans
from gisnn.text.keys import Floats, spans
from gisnn.text.pinyin import token_readings

_STEPS = (16, 48, 144, 432)
_TOLERANCE = 0.02  # of the gap, or in log-odds where the gap is under 1
_TOKENS_TOGETHER, _TOKENS_TOGETHER_IN_ENCODER = 16_384, 1024


class Window:
    """A Window runs the turns that the model reads, as a function of their tokens' presence."""

    def __init__(self, network: Network, encoder: TurnEncoder, turns: list[Turn], forced_gate: float | None) -> None:
        self.network, self.encoder, self.turns, self.forced_gate = network, encoder, turns, forced_gate
        self.encoded = encoder.encode([turn.text for turn in turns])
        self.everything = torch.ones(1, self.encoded.tokens.offsets[-1], device=self.network.device)

    def forward(self, presence: Tensor | None = None) -> tuple[Output, Tensor | None]:
        """Gives the output and each token's attention: as the turns are, or for each row of `presence`."""
        copies, count, device = 1 if presence is None else len(presence), len(self.turns), self.network.device
        texts, flat = np.tile(np.arange(count), copies), None if presence is None else presence.flatten()
        batch = self.encoder.pack(self.network, self.encoded, texts, presence=flat)
        mask = batch.layout.filled
        if presence is not None and batch.bags and (grams := self.encoded.bags):
            # An n-gram is as present as the product of its tokens. The column of ones pads short n-grams.
            covered = grams.first[:, None] + np.arange((grams.last - grams.first).max(initial=0) + 1)
            (covered_at,) = tensors(device, np.where(covered <= grams.last[:, None], covered, -1))
            shares = torch.cat([presence, presence.new_ones(copies, 1)], 1)[:, covered_at].prod(-1)
            batch = replace(batch, bags=replace(batch.bags, values=batch.bags.values * shares.flatten()))
        vectors, attention = self.network.encode(batch)
        vectors = vectors.view(copies, count, -1)
        width = max(count - 1, 1)
        system = torch.tensor([turn.speaker == "system" for turn in self.turns[:width]], device=device)
        depth = torch.full((copies,), count - 1, device=device)
        history = History(vectors[:, :width], depth, system.expand(copies, -1), self.forced_gate)
        return self.network.decide(vectors[:, -1], history), None if attention is None else attention[mask]


def explain(
    window: Window,
    turns: list[Turn],
    outputs: list[str],
    scores: Scores,
    without: Floats,
    earlier: list[Spans],
    *,
    attribution: bool,
) -> Explanation:
    """Explains the `scores` of the last turn. `without` has a row of probabilities for each history turn left out.

    `earlier` has the spans of the history turns that are read, if the model has slots.
    """
    prediction, intents, encoder = scores.predictions()[0], scores.intents, window.encoder
    with torch.no_grad():
        output, attention = window.forward()
    changes = (without - scores.probabilities)[:, intents.index(prediction.intent)].tolist()
    weights, check = None, None
    if attribution and len(intents) > 1:
        weights, check = _attribute(window, torch.tensor([name == prediction.intent for name in outputs]))

    tokens, offsets = encoder.tokenize([turn.text for turn in turns]), window.encoded.tokens.offsets
    names: list[list[str]] = [[] for _ in range(offsets[-1])]
    for title, matches in zip(encoder.name_lists, window.encoded.names, strict=False):
        for token in set(spans(matches.first, matches.length).tolist()):
            names[token].append(title)
    explained, found = [], earlier + (scores.spans or [])
    for index, turn in enumerate(turns):
        pieces = tokens.pieces(index)
        at = index - len(turns) + len(window.turns)  # its place among the turns read
        own = slice(offsets[at], offsets[at + 1]) if at >= 0 else None
        in_history = 0 <= at < len(without)
        weighed = in_history and output.turn_attention is not None
        explained.append(
            TurnExplanation(
                speaker=turn.speaker,
                tokens=pieces,
                pinyin=token_readings(pieces),
                names=names[own] if own else [[] for _ in pieces],
                read=own is not None,
                attention=attention[own].tolist() if own and attention is not None else None,
                attribution=weights[own].tolist() if own and weights is not None else None,
                turn_attention=output.turn_attention[0, at].item() if weighed else None,  # type: ignore[index]
                removal=changes[at] if in_history else None,
                intent_without=intents[without[at].argmax()] if in_history else None,
                unread=encoder.unread(turn.text),
                spans=list(found[at]) if own and found else None,
            )
        )
    assert scores.alone is not None
    alone = dict(zip(intents, scores.alone[0].tolist(), strict=True))
    return Explanation(
        intent=prediction.intent,
        probabilities=prediction.probabilities,
        gate=prediction.gate,
        shift=prediction.shift,
        gate_vector=None if prediction.gate is None or output.gate is None else output.gate[0].tolist(),
        without_history=alone if len(window.turns) > 1 else None,
        turns=explained,
        attribution=check,
        topic_shift=prediction.topic_shift,
        spans=prediction.spans,
        under_threshold=prediction.under_threshold,
    )


def _attribute(window: Window, intent: Tensor) -> tuple[Floats, Attribution]:
    """Gives each token's share of the log-odds. `intent` marks the network's outputs that are the predicted intent."""
    from captum.attr import FeatureAblation, IntegratedGradients  # slow to import, and scoring does without it

    def log_odds(presence: Tensor) -> Tensor:
        logits = window.forward(presence)[0].logits
        return logits[:, intent].logsumexp(1) - logits[:, ~intent].logsumexp(1)

    full = window.everything
    with torch.no_grad():
        gap = -log_odds(torch.cat([full, torch.zeros_like(full)])).diff().item()
    together = max((_TOKENS_TOGETHER_IN_ENCODER if window.encoder.pin else _TOKENS_TOGETHER) // full.shape[1], 1)
    if not window.network.differentiable:
        weights = FeatureAblation(log_odds).attribute(full, perturbations_per_eval=together)
        return weights[0].cpu().numpy(), Attribution("occlusion", gap)
    for steps in _STEPS:
        weights = IntegratedGradients(log_odds).attribute(full, n_steps=steps, internal_batch_size=together)
        delta = weights.sum().item() - gap
        if converged := abs(delta) <= _TOLERANCE * max(abs(gap), 1):
            break
    return weights[0].detach().cpu().numpy(), Attribution("integrated_gradients", gap, delta, steps, converged)
