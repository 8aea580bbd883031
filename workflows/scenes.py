"""Asks a run about a dialogue, turn by turn, and draws the answer. The demo and the report share this."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from markupsafe import Markup

from analysis.steps import Step, steps
from db.runs import Run
from drawing.templating import render
from gisnn.corpus import Corpus
from gisnn.dialogue import Dialogue, Turn
from workflows.intents import WithIntents
from workflows.models import model_of

if TYPE_CHECKING:
    from gisnn.model import Model

TIMELINE_STEPS = 30


@dataclass(frozen=True)
class Stage(WithIntents):
    """A run on show. Nothing about it is stored: every answer is computed when it is asked for."""

    run: Run

    @cached_property
    def model(self) -> "Model":
        return model_of(self.dataset, self.run)

    def steps(
        self, turns: Sequence[Turn], last: int = TIMELINE_STEPS, *, forced_gate: float | None = None
    ) -> list[Step]:
        """For the `last` turns of the user."""
        return self.steps_of_each([turns], last, forced_gate=forced_gate)[0]

    def steps_of_each(
        self, dialogues: Sequence[Sequence[Turn]], last: int, *, forced_gate: float | None = None
    ) -> list[list[Step]]:
        """The same for many dialogues, which are scored together."""
        if not dialogues:
            return []
        corpus = Corpus.from_dialogues([Dialogue(list(turns)) for turns in dialogues])
        # One turn more than is asked for, so that the first of those knows what came before it.
        rows = [np.flatnonzero(~corpus.system & (corpus.dialogue == at))[-last - 1 :] for at in range(len(dialogues))]
        scores = self.model.score(corpus, np.concatenate(rows), alone=True, forced_gate=forced_gate)
        ends = np.cumsum([len(own) for own in rows]).tolist()
        return [
            steps(turns, scores, slice(end - len(own), end))[-last:]
            for turns, own, end in zip(dialogues, rows, ends, strict=True)
        ]

    def draw(self, template: str, **values: Any) -> Markup:
        return render(template, colours=self.colours, recipe=self.model.recipe, **values)

    def scene(self, dialogues: Sequence[Sequence[Turn]], last: int = TIMELINE_STEPS) -> Markup:
        """One dialogue as a timeline of its `last` user turns, or two side by side, under a plain sentence."""
        if len(dialogues) == 1:
            earlier = sum(turn.speaker == "user" for turn in dialogues[0]) - last
            return self.draw("scene", steps=self.steps(dialogues[0], last), earlier=max(earlier, 0))
        sides = [(turns[:-1], self.steps(turns, 1)[0]) for turns in dialogues]
        return self.draw("same_words", sides=sides)
