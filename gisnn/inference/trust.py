"""Measures whether a model's attention and gate show what decided, on samples that it was not trained on.

A token or a turn is "needed" as far as deleting it lowers the probability of the model's own answer.
"""

from dataclasses import replace
from typing import Any

import numpy as np
import torch

from gisnn.data.corpus import TEST, VAL, Corpus, corpus_keys
from gisnn.dialogue import SPLITS
from gisnn.history import helped
from gisnn.inference.batching import decide
from gisnn.inference.devices import enough_memory
from gisnn.inference.model import Model
from gisnn.inference.shifts import topics_at
from gisnn.results import log_odds
from gisnn.text.keys import Bools, Ints, chain

SAMPLES = 2000
"""A run is measured on this many samples."""

_TOKENS_A_SAMPLE = 40  # read in all, on average, for the deletions of tokens; a turn of n tokens takes n²
_FEWEST_TOKENS, _MOST_TOKENS = 5, 64
_NEEDED = 0.1  # of the answer's probability, for a turn to count as needed
_CLEAR = 0.8  # the label's probability without the history, for a turn to count as clear alone
_NEARLY_ALL = 0.95
_TIE = 1e-4  # in log-odds: deleting either of two equal neighbours leaves the same text


@enough_memory()
@torch.no_grad()
def measure_trust(model: Model, corpus: Corpus, *, most: int = SAMPLES) -> dict[str, Any]:
    """Counts {"hits", "of"} on up to `most` labelled samples of the test split, or else the validation split.

    - word: of turns with 5 to 64 tokens, the most attended token is the most needed.
    - turn: of samples with two history turns or more, one of them needed, the most attended is the most needed.
    - earlier_turn: the same, where the most needed turn is not the last.
    - last_turn_only: of samples with two history turns or more, the last has over 95% of the attention.
    - gate_open: of samples that the history helped, the gate value is 0.5 or more.
    - gate_shut: of turns that are clear alone and on a topic that is new to the history, the gate value is under 0.5.

    A measure is left out where the model lacks its signal or no sample qualifies.
    """
    split = next((split for split in (TEST, VAL) if len(corpus.labelled(split))), None)
    if split is None or len(model.intents) < 2:
        return {}
    model = model.remembering()
    rows = corpus.labelled(split)
    rows = rows[np.argsort(_draws(corpus, rows), kind="stable")[:most]]
    outcomes = _words(model, corpus, rows, most * _TOKENS_A_SAMPLE) | _turns(model, corpus, rows)
    outcomes |= _gate(model, corpus, rows[corpus.previous[rows] >= 0]) if model.recipe.gated else {}
    counts = {name: {"hits": int(hits.sum()), "of": len(hits)} for name, hits in outcomes.items() if len(hits)}
    return {"split": SPLITS[split], "samples": len(rows)} | counts


def _draws(corpus: Corpus, rows: Ints) -> Ints:
    """Gives each sample a random number that other samples do not change, so that an encoder meets the same texts."""
    return chain(corpus_keys(corpus)[corpus.dialogue[rows]], corpus.position[rows])


def _words(model: Model, corpus: Corpus, rows: Ints, budget: int) -> dict[str, Bools]:
    lengths = np.diff(model.encoder.tokenize(corpus.texts_at(rows)).offsets)
    fitting = (lengths >= _FEWEST_TOKENS) & (lengths <= _MOST_TOKENS)
    rows = rows[fitting][np.cumsum(lengths[fitting] ** 2) <= budget]
    if not len(rows):
        return {}
    encoded = model.encode(corpus.texts_at(rows))
    tokens, batch = encoded.tokens, model.encoder.pack(model.network, encoded, np.arange(len(rows)))
    if (attention := model.network.encode(batch)[1]) is None:
        return {}
    vectors, samples = model.read(corpus, rows)
    answers = model.probabilities(decide(model.network, vectors, samples)).argmax(1)
    shortened = [text for index in range(len(rows)) for text in tokens.deletions(index)]
    variants = replace(samples.take(tokens.owner), current=len(vectors) + np.arange(len(shortened)))
    vectors = torch.cat([vectors, model.encoder.vectors(model.network, model.encode(shortened))])
    probabilities = model.probabilities(decide(model.network, vectors, variants))
    left = log_odds(np.log(probabilities + 1e-37), answers[tokens.owner])
    weights = attention[batch.layout.filled].cpu().numpy()
    pairs = zip(*(np.split(values, tokens.offsets[1:-1]) for values in (left, weights)), strict=True)
    return {"word": np.array([odds[weight.argmax()] <= odds.min() + _TIE for odds, weight in pairs])}


def _turns(model: Model, corpus: Corpus, rows: Ints) -> dict[str, Bools]:
    rows = rows[np.minimum(corpus.position[rows], model.recipe.history) >= 2]
    if not len(rows):
        return {}
    vectors, samples = model.read(corpus, rows)
    output = decide(model.network, vectors, samples)
    if output.turn_attention is None:
        return {}
    attention, probabilities = output.turn_attention.cpu().numpy(), model.probabilities(output)
    shorter, sample, turn = samples.each_turn_removed()
    lost = probabilities[sample] - model.probabilities(decide(model.network, vectors, shorter))
    cost = np.full(attention.shape, -1.0)
    cost[sample, turn] = lost[np.arange(len(sample)), probabilities.argmax(1)[sample]]
    needed, last, hit = cost.max(1) >= _NEEDED, samples.depth - 1, cost.argmax(1) == attention.argmax(1)
    return {
        "turn": hit[needed],
        "earlier_turn": hit[needed & (cost.argmax(1) != last)],
        "last_turn_only": attention[np.arange(len(rows)), last] > _NEARLY_ALL,
    }


def _gate(model: Model, corpus: Corpus, rows: Ints) -> dict[str, Bools]:
    scores = model.score(corpus, rows, alone=True, spans=False)
    assert scores.alone is not None
    label = np.array([model.intents.index(name) if name in model.intents else -1 for name in corpus.intents])
    label, answer, alone = label[corpus.label[rows]], scores.probabilities.argmax(1), scores.alone.argmax(1)
    rescued = helped(label, answer, alone, (scores.probabilities - scores.alone)[np.arange(len(rows)), answer])
    clear = (alone == label) & (scores.alone.max(1) >= _CLEAR)
    is_open = scores.gate >= 0.5
    return {"gate_open": is_open[rescued], "gate_shut": ~is_open[clear][_new_topic(model, corpus, rows[clear])]}


def _new_topic(model: Model, corpus: Corpus, rows: Ints) -> Bools:
    """Tells whether each sample's topic is that of no user turn in the history that the model reads."""
    history, _ = corpus.history(rows, model.recipe.history)
    sample, turn = np.nonzero((history != rows[:, None]) & ~corpus.system[history])
    earlier, places = np.unique(history[sample, turn], return_inverse=True)
    same = topics_at(model, corpus, earlier)[places] == topics_at(model, corpus, rows)[sample]
    return ~np.isin(np.arange(len(rows)), sample[same])
