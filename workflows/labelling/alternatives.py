"""Asks a model about the recogniser's other readings of a turn, and takes one of them as the turn's mend."""

from collections.abc import Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from db.data.datasets import Dataset
from db.labelling import actions, items
from db.labelling.actions import Action as Action
from db.labelling.mends import dialogues_of
from db.labelling.mends import mending_of as mending_of
from db.labelling.queues import Serving
from db.models.runs import Run
from gisnn.data.alternatives import readings
from gisnn.dialogue import Turn
from gisnn.errors import InputError
from gisnn.predictor import Predictor, predict_many
from workflows.labelling.exchange import score_at_once
from workflows.outside.showing import shown_model

Answers = dict[str, tuple[str, float | None]]
"""These are a model's intent and any confidence for each reading of one turn."""

_WAIT = 0.05  # seconds; a small model answers within this, and the page asks again for a slower one's answers
_asking = ThreadPoolExecutor(2, "alternatives")


def answers_for(model: Predictor, dialogues: Sequence[Sequence[Turn]]) -> list[Answers]:
    """Answers for each reading of each dialogue's last turn, after that turn's history. All are scored together."""
    asked = [
        (at, text, [*turns[-1 - model.capabilities.history : -1], Turn(text)])
        for at, turns in enumerate(dialogues)
        for text in readings(turns[-1].text, turns[-1].meta)
        if text.strip()
    ]
    found: list[Answers] = [{} for _ in dialogues]
    predictions = predict_many(model, [turns for _at, _text, turns in asked]) if asked else []
    for (at, text, _turns), said in zip(asked, predictions, strict=True):
        found[at][text] = said.intent, said.probabilities[said.intent] if model.capabilities.confidence else None
    return found


@dataclass(frozen=True)
class Answered:
    turn: int
    basis: str  # the page's own name for the run and the history that it asked about
    answers: Answers  # empty where they are hidden, or the model failed
    learned: bool  # whether the run was trained on the turn's label


class BackgroundAnswers:
    """BackgroundAnswers serves one labelling page. It asks in a thread, so that no label waits for a slow model."""

    def __init__(self) -> None:
        self._work: Future[list[Answered]] | None = None

    def exchange(self, serving: Serving, wanted: Mapping[int, str], *, hurried: bool) -> list[Answered]:
        """Gives the answers that are ready, and starts on the other `wanted` turns, each given with its basis."""
        ready = self._collect(0)
        done = {(one.turn, one.basis) for one in ready}
        if not self._work and (rest := {id: basis for id, basis in wanted.items() if (id, basis) not in done}):
            self._work = _asking.submit(_answered, serving, rest, items.to_suggest_for(serving, rest))
        return ready + self._collect(0 if hurried else _WAIT)

    def _collect(self, seconds: float) -> list[Answered]:
        if not (work := self._work) or not wait([work], seconds).done:
            return []
        self._work = None
        return work.result()


def _answered(serving: Serving, wanted: Mapping[int, str], open: Mapping[int, items.WithHistory]) -> list[Answered]:
    found: dict[int, Answers] = {}
    if open and serving.run:
        with suppress(InputError):  # The texts are then listed alone, and the Models page says what is wrong.
            model = shown_model(serving.dataset, serving.run)
            found = dict(zip(open, answers_for(model, [one.turns for one in open.values()]), strict=True))
    return [Answered(id, basis, found.get(id, {}), id in found and open[id].learned) for id, basis in wanted.items()]


def change(dataset: Dataset, run: Run | None, action: Action) -> None:
    """Applies a mend or its undo outside any queue, and has the run score the dialogue again. A refusal is raised."""
    actions.require(dataset, action)
    score_at_once(dataset, run, partial(dialogues_of, dataset, action.turn))
