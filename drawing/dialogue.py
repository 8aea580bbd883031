"""The dialogue view: a chat shaded by attention or attribution, beside the probabilities and the gate."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from markupsafe import Markup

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
    colours: Mapping[str, str],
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
    if turn.attribution:
        weights = [(weight / (attribution_scale or 1), f"{weight:+.2f}") for weight in turn.attribution]
    elif turn.attention:
        most = max(turn.attention)
        weights = [(weight / most, f"{weight:.2f}") for weight in turn.attention]
    else:
        weights = [(0, "")] * len(turn.tokens)
    return [
        _Token(text, round(shade, 2), " · ".join(filter(None, [pinyin, weight, *names])), bool(names))
        for text, pinyin, names, (shade, weight) in zip(turn.tokens, turn.pinyin, turn.names, weights, strict=True)
    ]
