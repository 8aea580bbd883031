"""Decides which dialogue the demo shows: the story in the address, the one that was typed, or an example."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import blake2b
from typing import Any, TypeVar

import streamlit as st

from db.data.datasets import Dataset
from db.models.runs import Run
from db.queries.scans import remembered
from gisnn.dialogue import Turn
from pages.views import address
from pages.views.session import Context
from workflows.demo import examples, stories
from workflows.demo.demo_run import DemoRun
from workflows.demo.stories import Story
from workflows.models.what_if import words

T = TypeVar("T")
MAX_TYPED = 6000
"""This is the most characters that are taken from one box."""


@dataclass
class Visit:
    """A Visit holds what a visitor has done in one dataset's demo. It lasts until the page is reloaded."""

    typed: list[Turn] = field(default_factory=list)
    dropped: list[Turn] = field(default_factory=list)  # the typed dialogue before it last lost turns
    example: str = ""  # the address of the example on show


@dataclass(frozen=True)
class Demo:
    context: Context
    demo_run: DemoRun

    def remembered(self, work: Callable[[DemoRun], T]) -> T:
        """Gives `work`'s result, which all visitors share until the workspace changes."""
        return _worked_out(self.demo_run.dataset, self.demo_run.run, work)

    @cached_property
    def offered(self) -> list[Story]:
        return self.remembered(examples.on_offer)

    @property
    def visit(self) -> Visit:
        return st.session_state.setdefault(f"demo-visit-{self.demo_run.dataset.id}", Visit())

    def title(self, story: Story) -> str:
        return story.title(self.demo_run.colours)

    def opened(self) -> Story | None:
        """Gives the story in the address. Those on offer are not searched for on behalf of a pin."""
        if not (key := st.query_params.get("story")):
            return None
        return stories.at_address(self.demo_run.dataset, key, [] if key.startswith("pin-") else self.offered)

    def chosen(self) -> Story | None:
        """Gives the story in the address, or else what has been typed."""
        return self.opened() or (Story("", [self.visit.typed]) if self.visit.typed else None)

    def examples(self, *, pairs: bool) -> list[Story]:
        """Gives the stories on offer that have two dialogues, or those that have one. Failing those, it gives all."""
        return [story for story in self.offered if (len(story.dialogues) == 2) == pairs] or self.offered

    def example(self, *, pairs: bool) -> Story | None:
        """Gives the example that was last on show, or else the first."""
        last = [story for story in self.offered if story.key == self.visit.example]
        story = next(iter(last or self.examples(pairs=pairs)), None)
        self.visit.example = story.key if story else ""
        return story

    def show_example(self, story: Story) -> None:
        self.visit.example = story.key
        address.put("story", None)

    def take(self, turns: Sequence[Turn]) -> None:
        """Makes these the typed dialogue. If that loses typed turns, the dialogue as it was can be brought back."""
        visit = self.visit
        if not _begins(turns, visit.typed) and (turns is visit.dropped or not _begins(visit.dropped, visit.typed)):
            visit.dropped = visit.typed
        visit.typed = list(turns)
        address.put("story", None)

    def put_aside(self) -> list[Turn]:
        """Gives the typed dialogue that is not on screen, if there is one."""
        visit = self.visit
        if "story" in st.query_params and visit.typed:
            return visit.typed
        return [] if _begins(visit.typed, visit.dropped) else visit.dropped


@remembered
def _worked_out(dataset: Dataset, run: Run, work: Callable[[DemoRun], Any]) -> Any:
    return work(DemoRun(dataset, run))


def _begins(turns: Sequence[Turn], start: Sequence[Turn]) -> bool:
    return words(turns[: len(start)]) == words(start)


def line_of(turn: Turn) -> str:
    """Gives the turn as it would be typed."""
    return ("system: " if turn.speaker == "system" else "") + " ".join(turn.text.split())


def identity(*dialogues: Sequence[Turn]) -> str:
    """Gives a name for widget keys, so that what was entered for one dialogue never reaches another."""
    return blake2b(repr(list(map(words, dialogues))).encode(), digest_size=6).hexdigest()


def answered(turns: Sequence[Turn]) -> list[Turn]:
    """Gives the turns up to the user's last, which is the one that is classified."""
    return list(turns[: max((at + 1 for at, turn in enumerate(turns) if turn.speaker == "user"), default=0)])
