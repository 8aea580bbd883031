"""How a run's answer for one sample changes when a part of what it read is taken away."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal

import numpy as np

from gisnn.corpus import Corpus
from gisnn.dialogue import Dialogue, Turn
from gisnn.results import Prediction

if TYPE_CHECKING:
    from gisnn.model import Model

Change = Literal["none", "no_history", "no_turn", "gate_shut", "gate_open", "mended"]


@dataclass(frozen=True)
class WhatIf:
    change: Change
    text: str  # the turn left out, or the mended text
    prediction: Prediction


def what_ifs(model: "Model", turns: Sequence[Turn], mended: str | None = None) -> list[WhatIf]:
    """Only the turns that the model reads take part, so leaving one out brings no earlier one into view."""
    *history, last = turns[-1 - model.recipe.history :]
    cases: list[tuple[Change, str, list[Turn]]] = [("none", "", [*history, last])]
    if history:
        cases.append(("no_history", "", [last]))
    if len(history) > 1:
        cases += [("no_turn", turn.text, [*history[:at], *history[at + 1 :], last]) for at, turn in enumerate(history)]
    if mended:
        cases.append(("mended", mended, [*history, replace(last, text=mended)]))
    predictions = model.predict_many([changed for *_, changed in cases])
    found = [WhatIf(change, text, said) for (change, text, _), said in zip(cases, predictions, strict=True)]
    if history and model.recipe.gated:
        corpus, row = Corpus.from_dialogues([Dialogue([*history, last])]), np.array([len(history)])
        gates: dict[Change, float] = {"gate_shut": 0, "gate_open": 1}
        for change, value in gates.items():
            found.append(WhatIf(change, "", model.score(corpus, row, forced_gate=value).predictions()[0]))
    return found
