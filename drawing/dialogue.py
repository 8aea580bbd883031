"""Draws the dialogue view: a chat shaded by attention or attribution, beside the probabilities and the gate."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain, pairwise
from typing import NamedTuple

import regex
from markupsafe import Markup

from drawing.intents import IntentStyles
from drawing.templating import render
from gisnn import history
from gisnn.data.alternatives import Alternative
from gisnn.dialogue import Turn
from gisnn.results import Explanation, TurnExplanation

_INTENTS_SHOWN = 5


@dataclass(frozen=True)
class _Token:
    text: str
    shade: float  # from -1 to 1
    tip: str
    named: bool


class Fact(NamedTuple):
    """A Fact is one value of metadata, with the address of any list of the samples that share it."""

    key: str
    value: str
    link: str | None


@dataclass(frozen=True)
class Speech:
    """Speech is what can be heard of a stored dialogue, and what else its last turn may have said."""

    clips: Mapping[int, str | None]  # by a turn's place: its clip's address, or None where that was not imported
    alternatives: Sequence[Alternative]
    answers: Mapping[str, tuple[str, float | None]]  # by text: the model's intent and any confidence
    learned: bool  # whether the model was trained on the last turn's label
    mendable: bool


def dialogue_html(
    turns: Sequence[Turn],
    explanation: Explanation | None,
    *,
    colours: IntentStyles,
    gate_spread: Sequence[int] = (),
    shifts_inferred: bool = False,
    verdict: Markup | None = None,
    training: bool = False,
    confidence: bool = True,
    speech: Speech | None = None,
    metadata: Sequence[Fact] = (),
) -> Markup:
    """Draws `turns`, which end with the sample, shaded by attribution if the explanation has that, else by attention.

    `gate_spread` counts the dataset's gate values in equal bins from 0 to 1. `verdict` replaces the comparison of the
    answer with the label, for a sample that this model cannot be judged on, such as one that it has learned.
    The spans of a `training` dialogue are shown, but not as right or wrong. Without `confidence`, the
    probabilities only mark the answer, and are not shown. The buttons of `speech` work only in a page that has
    their script, so a report is given none.
    """
    if explanation is None:
        tokens, ranked = [[_Token(turn.text, 0, "", False)] for turn in turns], []
    else:
        # Attribution is in one unit throughout the dialogue. Attention sums to 1 within each turn.
        scale = max((abs(weight) for turn in explanation.turns for weight in turn.attribution or []), default=0)
        tokens = [_tokens(turn, scale) for turn in explanation.turns]
        order = sorted(explanation.probabilities, key=explanation.probabilities.__getitem__, reverse=True)
        ranked = [name for at, name in enumerate(order) if at < _INTENTS_SHOWN or name == turns[-1].intent]
        if explanation.attribution and explanation.attribution.method == "removal":
            # An outside model may speak of only some intents, and the others' zeros are not its word.
            ranked = [name for name in ranked if confidence and explanation.probabilities[name]]
    return render(
        "samples/dialogue",
        turns=turns,
        tokens=tokens,
        explanation=explanation,
        ranked=ranked,
        colours=colours,
        gate_spread=[(count / max(gate_spread)) ** 0.5 for count in gate_spread],
        gate_place=_place(explanation.gate, gate_spread) if explanation else None,
        shifts_inferred=shifts_inferred,
        verdict=verdict,
        training=training,
        confidence=confidence,
        speech=speech,
        metadata=metadata,
        history=_history_effect(explanation, None if verdict else turns[-1].intent) if explanation else None,
    )


def _place(gate: float | None, spread: Sequence[int]) -> tuple[float, float, float] | None:
    """Gives the shares of the dataset's gate values that lie in lower bins, in this one's bin, and in higher bins."""
    if gate is None or not (total := sum(spread)):
        return None
    at = min(int(gate * len(spread)), len(spread) - 1)
    return sum(spread[:at]) / total, spread[at] / total, sum(spread[at + 1 :]) / total


def _history_effect(explanation: Explanation, label: str | None) -> tuple[str, str] | None:
    """Says whether the history "helped", "misled" or otherwise "changed" the answer, and what that is without it."""
    if not (without := explanation.without_history):
        return None
    answer, alone, found = explanation.intent, max(without, key=without.__getitem__), explanation.probabilities
    if history.helped(label, answer, alone, found[answer] - without[answer]):
        return "helped", alone
    if history.misled(label, answer, alone, without[alone] - found[alone]):
        return "misled", alone
    return None if alone == answer else ("changed", alone)


def _tokens(turn: TurnExplanation, attribution_scale: float) -> list[_Token]:
    read = [*turn.tokens[:-1], turn.tokens[-1][: -turn.unread]] if turn.unread else turn.tokens
    groups = _clusters(read)
    weights = [sum((turn.attribution or turn.attention or [])[group]) for group in groups]
    # Evenly spread attention singles nothing out, so it stays pale.
    scale = (attribution_scale if turn.attribution else max([*weights, 2.5 / max(len(turn.tokens), 2.5)])) or 1
    found = []
    for group, weight in zip(groups, weights, strict=True):
        figure = f"{weight:+.2f}" if turn.attribution else f"{weight:.2f}" if turn.attention else ""
        names = dict.fromkeys(chain(*turn.names[group]))
        text = "".join(read[group])
        sounds = " ".join(turn.pinyin[group]).split()[: len(text)]  # the last token's go on into what is not read
        tip = " · ".join(filter(None, [" ".join(sounds), figure, *names]))
        found.append(_Token(text, round(max(min(weight / scale, 1), -1), 2), tip, bool(names)))
    return found


def _clusters(tokens: list[str]) -> list[slice]:
    """Gives the runs of tokens that must be drawn as one, such as the parts of an emoji or a letter and its accent."""
    breaks = {match.end() for match in regex.finditer(r"\X", "".join(tokens))}
    ends = [at for at, end in enumerate(accumulate(map(len, tokens)), 1) if end in breaks]
    return [slice(start, end) for start, end in pairwise([0, *ends])]
