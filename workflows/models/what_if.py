"""Asks a model about a dialogue, as it is or after a change: a turn left out or reworded, or the gate held.

The demo, its experiments and a sample's panel all ask through here, so one change has one answer everywhere.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from analysis.demo.steps import Step, steps
from gisnn.data.corpus import Corpus
from gisnn.dialogue import Dialogue, Turn
from gisnn.predictor import Predictor

ChangeName = Literal["none", "no_history", "no_turn", "gate_shut", "gate_open", "mended"]


@dataclass(frozen=True)
class Change:
    """A Change says what is altered in a dialogue. A turn is named by its place, counted from 0."""

    left_out: Collection[int] = ()
    reworded: Mapping[int, Turn] = field(default_factory=dict)
    gate: float | None = None  # every value of f_M is held at this number for the last turn


@dataclass(frozen=True)
class WhatIf:
    """A WhatIf is one row of a sample's table of changes."""

    change: ChangeName
    text: str  # the turn left out, or the mended text
    prediction: Step


def history_read(model: Predictor, turns: Sequence[Turn]) -> range:
    """Gives the places of the earlier turns that the model reads for the last one."""
    return range(max(len(turns) - 1 - model.capabilities.history, 0), len(turns) - 1)


def changed(model: Predictor, turns: Sequence[Turn], change: Change) -> list[Turn]:
    """Gives the dialogue after the change.

    Leaving a turn out brings no earlier one into the model's view. A label is of a turn after its own history, so
    labels and spans are dropped from the first altered turn on.
    """
    first = history_read(model, turns).start if change.left_out else 0
    places = [at for at in range(first, len(turns)) if at not in change.left_out]
    return relabelled(turns, [change.reworded.get(at, turns[at]) for at in places])


def relabelled(original: Sequence[Turn], altered: Sequence[Turn]) -> list[Turn]:
    """Gives the `altered` turns, with the labels of the `original` for as long as the two say the same."""
    same = 0
    while same < min(len(original), len(altered)) and words([original[same]]) == words([altered[same]]):
        same += 1
    return [*original[:same], *(replace(turn, intent=None, labels=(), spans=None) for turn in altered[same:])]


def words(turns: Sequence[Turn]) -> list[tuple[str, str]]:
    """Gives who said what, which is all that a model reads."""
    return [(turn.speaker, turn.text) for turn in turns]


def steps_of(
    model: Predictor, dialogues: Sequence[Sequence[Turn]], last: int, topic_of: Callable[[str], str] = str
) -> list[list[Step]]:
    """Gives the steps of each dialogue's `last` user turns. All are scored together."""
    if not dialogues:
        return []
    corpus = Corpus.from_dialogues([Dialogue(list(turns)) for turns in dialogues])
    # This takes one turn more than is asked for, so that the first of those knows what came before it.
    rows = [np.flatnonzero(~corpus.system & (corpus.dialogue == at))[-last - 1 :] for at in range(len(dialogues))]
    scores = model.score(corpus, np.concatenate(rows), alone=True)
    ends = np.cumsum([len(own) for own in rows]).tolist()
    found = [
        steps(turns, scores, slice(end - len(own), end), topic_of)[-last:]
        for turns, own, end in zip(dialogues, rows, ends, strict=True)
    ]
    return found if model.capabilities.confidence else [[replace(one, stated=False) for one in own] for own in found]


def answers(
    model: Predictor, turns: Sequence[Turn], changes: Sequence[Change], topic_of: Callable[[str], str] = str
) -> list[Step]:
    """Gives the last turn's step after each of the changes."""
    dialogues = [changed(model, turns, change) for change in changes]
    return [
        step if change.gate is None else _held(model, dialogue, step, change.gate)
        for change, dialogue, (step,) in zip(changes, dialogues, steps_of(model, dialogues, 1, topic_of), strict=True)
    ]


def what_ifs(model: Predictor, turns: Sequence[Turn], mended: str | None = None) -> list[WhatIf]:
    """Tries the usual changes on a sample, the first of which is no change."""
    history = history_read(model, turns)
    cases: list[tuple[ChangeName, str, Change]] = [("none", "", Change())]
    if history:
        cases.append(("no_history", "", Change(left_out=history)))
    if len(history) > 1:
        cases += [("no_turn", turns[at].text, Change(left_out=[at])) for at in history]
    if mended:
        cases.append(("mended", mended, Change(reworded={len(turns) - 1: Turn(mended)})))
    if history and model.capabilities.gate:
        cases += [("gate_shut", "", Change(gate=0)), ("gate_open", "", Change(gate=1))]
    found = answers(model, turns, [change for _name, _text, change in cases])
    return [WhatIf(name, text, step) for (name, text, _change), step in zip(cases, found, strict=True)]


def _held(model: Predictor, turns: list[Turn], step: Step, gate: float) -> Step:
    """Only the last turn's gate is held, so the step keeps the answer that the turn before it had."""
    corpus, row = Corpus.from_dialogues([Dialogue(turns)]), np.array([len(turns) - 1])
    (said,) = model.score(corpus, row, forced_gate=gate).predictions()
    return replace(step, probabilities=said.probabilities, gate=said.gate, spans=said.spans, held=True)
