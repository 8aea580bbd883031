"""Explains any predictor's answer by asking it again with turns and characters removed."""

from dataclasses import replace
from math import ceil

import numpy as np

from gisnn.data.corpus import Corpus
from gisnn.dialogue import Dialogue, DialogueLike, Turn, as_dialogue
from gisnn.predictor import Predictor
from gisnn.results import Attribution, Explanation, TurnExplanation
from gisnn.text.pinyin import token_readings
from gisnn.text.tokens import tokenize

MAX_REMOVALS = 48
"""This many removals are tried in the current turn, and about as many in the history. Long turns lose runs."""

_SUREST = 1e-6  # Probabilities are kept this far from 0 and 1, where log-odds are infinite.


def explain_by_removal(model: Predictor, dialogue: DialogueLike, *, attribution: bool = True) -> Explanation:
    """Gives each token the log-odds that the answer loses without it. All the questions go to the model together.

    Where the model gives no confidence, a token has 1 if the answer changes without it, and otherwise 0. No turn is
    ever left empty, so a turn of one token has 0.
    """
    turns = as_dialogue(dialogue).turns
    tokens = tokenize([turn.text for turn in turns])
    pieces = [tokens.pieces(at) for at in range(len(turns))]
    first = max(len(turns) - 1 - model.capabilities.history, 0)
    history = range(first, len(turns) - 1)
    cuts = _cuts(pieces, history) if attribution else []

    questions = [turns[first:], turns[-1:], *(turns[first:at] + turns[at + 1 :] for at in history)]
    for at, cut in cuts:
        shorter = Turn("".join(pieces[at][: cut.start] + pieces[at][cut.stop :]), turns[at].speaker)
        questions.append([*turns[first:at], shorter, *turns[at + 1 :]])
    corpus = Corpus.from_dialogues([Dialogue([replace(turn, spans=None) for turn in one]) for one in questions])
    scores = model.score(corpus, np.cumsum([len(one) for one in questions]) - 1, spans=False)

    found, intents = scores.probabilities, scores.intents
    own = found[:, found[0].argmax()]
    if model.capabilities.confidence:
        sure = own.clip(_SUREST, 1 - _SUREST)
        support = np.log(sure / (1 - sure))
    else:
        support = own
    weights = [np.zeros(len(own_pieces)) for own_pieces in pieces]
    for (at, cut), left in zip(cuts, support[2 + len(history) :], strict=True):
        weights[at][cut] = (support[0] - left) / len(pieces[at][cut])

    def explained(at: int) -> TurnExplanation:
        without = 2 + at - first if at in history else None
        return TurnExplanation(
            speaker=turns[at].speaker,
            tokens=pieces[at],
            pinyin=token_readings(pieces[at]),
            names=[[] for _ in pieces[at]],
            read=at >= first,
            attention=None,
            attribution=weights[at].tolist() if attribution and at >= first else None,
            turn_attention=None,
            removal=float(own[without] - own[0]) if without and model.capabilities.confidence else None,
            intent_without=intents[found[without].argmax()] if without else None,
        )

    return Explanation(
        intent=intents[found[0].argmax()],
        probabilities=dict(zip(intents, found[0].tolist(), strict=True)),
        gate=None,
        shift=None,
        gate_vector=None,
        without_history=dict(zip(intents, found[1].tolist(), strict=True)) if history else None,
        turns=list(map(explained, range(len(turns)))),
        attribution=Attribution("removal", None) if attribution else None,
        under_threshold=scores.predictions()[0].under_threshold,
    )


def _cuts(pieces: list[list[str]], history: range) -> list[tuple[int, slice]]:
    """Gives the runs of tokens to remove, each with its turn."""
    cuts = []
    for places in (history, [len(pieces) - 1]):
        size = ceil(sum(len(pieces[at]) for at in places) / MAX_REMOVALS)
        for at in places:
            step = min(size, len(pieces[at]) - 1)
            cuts += [(at, slice(start, start + step)) for start in range(0, len(pieces[at]), step)] if step else []
    return cuts
