"""Asks a run about a dialogue, turn by turn, and draws the answer. The demo and the report share this."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from markupsafe import Markup

from analysis.demo.steps import Step
from db.models.runs import Run
from drawing.templating import render
from gisnn.dialogue import Turn
from gisnn.history import MARGIN
from workflows.data.intents import WithIntents
from workflows.models import what_if
from workflows.outside.showing import shown_model

if TYPE_CHECKING:
    from gisnn.inference.model import Model
    from gisnn.outside.model import OutsideModel

TIMELINE_STEPS = 30


@dataclass(frozen=True)
class DemoRun(WithIntents):
    """A DemoRun is the run that a demo shows. Nothing is stored: every answer is computed when it is asked for."""

    run: Run

    @cached_property
    def model(self) -> "Model | OutsideModel":
        return shown_model(self.dataset, self.run)

    def steps(self, turns: Sequence[Turn], last: int = TIMELINE_STEPS) -> list[Step]:
        """Gives the steps of the user's `last` turns."""
        return self.steps_of_each([turns], last)[0]

    def steps_of_each(self, dialogues: Sequence[Sequence[Turn]], last: int) -> list[list[Step]]:
        """Gives the steps of the `last` user turns of many dialogues, which are scored together."""
        return what_if.steps_of(self.model, dialogues, last, self.colours.topic)

    def answers(self, turns: Sequence[Turn], changes: Sequence[what_if.Change]) -> list[Step]:
        """Gives the last turn's step after each of the changes."""
        return what_if.answers(self.model, turns, changes, self.colours.topic)

    def draw(self, template: str, **values: Any) -> Markup:
        shared = {"run": self.run, "capabilities": self.run.capabilities, "colours": self.colours, "margin": MARGIN}
        return render(template, **shared, **values)

    def timeline(self, turns: Sequence[Turn], last: int = TIMELINE_STEPS, held: Sequence[Step] = ()) -> Markup:
        """Draws the user's `last` turns under a sentence on the last of them.

        Each of the `held` steps adds a hidden copy of that sentence and that turn, for the gate's slider to show.
        """
        earlier = sum(turn.speaker == "user" for turn in turns) - last
        return self.draw("demo/scene", steps=self.steps(turns, last), earlier=max(earlier, 0), held=held)

    def scene(self, dialogues: Sequence[Sequence[Turn]], last: int = TIMELINE_STEPS) -> Markup:
        """Draws one dialogue as a timeline, or two that end in the same words side by side."""
        if len(dialogues) == 1:
            return self.timeline(dialogues[0], last)
        sides = [(turns[:-1], step) for turns, (step,) in zip(dialogues, self.steps_of_each(dialogues, 1), strict=True)]
        return self.draw("demo/same_words", sides=sides)
