"""The dialogue view: a chat shaded by attention or attribution, beside the probabilities and the gate."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, chain, pairwise

import regex
from markupsafe import Markup

from drawing.intents import IntentStyles
from drawing.templating import render
from gisnn.dialogue import Turn
from gisnn.results import Explanation, TurnExplanation

_INTENTS_SHOWN = 5


@dataclass(frozen=True)
class _Token:
    text: str
    shade: float  # from -1 to 1
    tip: str
    named: bool


def dialogue_html(
    turns: Sequence[Turn],
    explanation: Explanation | None,
    *,
    colours: IntentStyles,
    gate_spread: Sequence[int] = (),
    shifts_inferred: bool = False,
) -> Markup:
    """`turns` end with the sample. It is shaded by attribution if the explanation has that, else by attention."""
    if explanation is None:
        tokens, ranked = [[_Token(turn.text, 0, "", False)] for turn in turns], []
    else:
        # Attribution is in one unit throughout the dialogue. Attention sums to 1 within each turn.
        scale = max((abs(weight) for turn in explanation.turns for weight in turn.attribution or []), default=0)
        tokens = [_tokens(turn, scale) for turn in explanation.turns]
        order = sorted(explanation.probabilities, key=explanation.probabilities.__getitem__, reverse=True)
        ranked = [name for at, name in enumerate(order) if at < _INTENTS_SHOWN or name == turns[-1].intent]
    return render(
        "dialogue",
        turns=turns,
        tokens=tokens,
        explanation=explanation,
        ranked=ranked,
        colours=colours,
        gate_spread=[(count / max(gate_spread)) ** 0.5 for count in gate_spread],
        shifts_inferred=shifts_inferred,
    )


def _tokens(turn: TurnExplanation, attribution_scale: float) -> list[_Token]:
    groups = _clusters(turn.tokens)
    weights = [sum((turn.attribution or turn.attention or [])[group]) for group in groups]
    # Evenly spread attention singles nothing out, so it stays pale.
    scale = (attribution_scale if turn.attribution else max([*weights, 2.5 / max(len(turn.tokens), 2.5)])) or 1
    found = []
    for group, weight in zip(groups, weights, strict=True):
        figure = f"{weight:+.2f}" if turn.attribution else f"{weight:.2f}" if turn.attention else ""
        names = dict.fromkeys(chain(*turn.names[group]))
        tip = " · ".join(filter(None, [*turn.pinyin[group], figure, *names]))
        found.append(_Token("".join(turn.tokens[group]), round(max(min(weight / scale, 1), -1), 2), tip, bool(names)))
    return found


def _clusters(tokens: list[str]) -> list[slice]:
    """Runs of tokens that must be drawn as one, such as the parts of an emoji or a letter and its accent."""
    breaks = {match.end() for match in regex.finditer(r"\X", "".join(tokens))}
    ends = [at for at, end in enumerate(accumulate(map(len, tokens)), 1) if end in breaks]
    return [slice(start, end) for start, end in pairwise([0, *ends])]
