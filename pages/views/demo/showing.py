"""Which dialogue the demo shows, and the controls that its sections share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from hashlib import blake2b
from typing import Any, TypeVar

import streamlit as st

from db.datasets import Dataset
from db.pins import MAX_CAPTION
from db.runs import Run
from db.scans import remembered
from drawing.language import _
from gisnn.dialogue import Label, Turn
from gisnn.errors import InputError
from pages.views import address
from pages.views.markup import notice
from pages.views.session import Context, own_datasets
from workflows import stories
from workflows.scenes import Stage
from workflows.stories import Story
from workflows.typed import turns_of

T = TypeVar("T")
MAX_TYPED = 300


@dataclass(frozen=True)
class Demo:
    context: Context
    stage: Stage

    def remembered(self, work: Callable[[Stage], T]) -> T:
        """`work`'s result, shared by all visitors until the workspace changes."""
        return _worked_out(self.stage.dataset, self.stage.run, work)

    @cached_property
    def offered(self) -> list[Story]:
        """The paper's stories, then the dataset's."""
        return [*stories.from_the_paper(self.stage.intents), *self.remembered(stories.from_the_data)]

    @property
    def typed(self) -> list[Turn]:
        return st.session_state.setdefault(f"demo-typed-{self.stage.dataset.id}", [])

    def opened(self) -> Story | None:
        key = st.query_params.get("story")
        return stories.at_address(self.stage.dataset, key, self.offered) if key else None

    def chosen(self) -> Story | None:
        """The story in the address, or else what has been typed."""
        return self.opened() or (Story("", [list(self.typed)]) if self.typed else None)

    def shown(self, *kinds: str) -> Story | None:
        """The chosen dialogue. Until there is one, an example, if possible of one of these `kinds`."""
        if story := self.chosen():
            return story if len(story.dialogues) == 1 else replace(story, key="", dialogues=story.dialogues[:1])
        single = [story for story in self.offered if len(story.dialogues) == 1]
        return next(iter([story for kind in kinds for story in single if story.kind == kind] + single), None)

    def take(self, turns: Sequence[Turn]) -> None:
        """Makes these the typed dialogue."""
        self.typed[:] = turns
        address.put("story", None)


@remembered
def _worked_out(dataset: Dataset, run: Run, work: Callable[[Stage], Any]) -> Any:
    return work(Stage(dataset, run))


def line_of(turn: Turn) -> str:
    """As it would be typed."""
    return ("system: " if turn.speaker == "system" else "") + " ".join(turn.text.split())


def identity(dialogues: Sequence[Sequence[Turn]]) -> str:
    """For widget keys, so that what was entered for one dialogue never reaches another."""
    return blake2b(repr([list(map(line_of, turns)) for turns in dialogues]).encode(), digest_size=6).hexdigest()


def answered(story: Story | None) -> list[Turn]:
    """Its turns up to the user's last, which is the one that is classified."""
    turns = story.dialogues[0] if story else []
    return turns[: max((at + 1 for at, turn in enumerate(turns) if turn.speaker == "user"), default=0)]


def source_line(demo: Demo, story: Story | None) -> None:
    if not demo.chosen():
        example = story and _("Example · {title} · Type below to start your own.", title=story.title)
        notice(example or _("Type what a user might say, then their next turn."), "quiet")
    elif story and story.dialogues[0][-1].speaker == "system":
        notice(_("The system has replied. Type the user's next turn."), "quiet")
    elif story:
        notice(story.title if demo.opened() else _("Your dialogue. It is not stored unless you ask."), "quiet")


def typing_box(demo: Demo) -> None:
    def said() -> None:
        if typed := turns_of([st.session_state["demo-say"] or ""]):
            story = demo.chosen()
            demo.take([*(story.dialogues[0] if story else []), *typed])

    prompt = _("Type the user's next turn and press Enter. Begin with “system:” to reply as the system.")
    with st.container():
        st.chat_input(prompt, key="demo-say", max_chars=MAX_TYPED, on_submit=said)


def actions(demo: Demo, story: Story) -> None:
    """What can be done with the dialogue on show."""
    turns, key = story.dialogues[0], identity(story.dialogues)
    with st.container(horizontal=True, vertical_alignment="center"):
        if demo.chosen():
            st.button(_("Start again"), icon=":material/refresh:", on_click=demo.take, args=([],))
            st.button(_("Take back a turn"), icon=":material/undo:", on_click=demo.take, args=(turns[:-1],))
        if not (said := answered(story)):
            return
        pin_button(demo, replace(story, dialogues=[said]))
        if demo.typed and not demo.opened() and demo.context.may("annotator"):
            _keep_button(demo, turns)
            if turns[-1].speaker == "user":
                _meant(demo, turns, key)


def pin_button(demo: Demo, story: Story) -> None:
    if not demo.context.may("admin"):
        return
    with _popover(_("Pin"), "keep", "demo-pin") as shown:
        if not shown.open:
            return
        with st.form("demo-pin-form", border=False, width=340):
            key = f"demo-caption-{identity(story.dialogues)}"
            caption = st.text_input(_("Caption"), story.title if story.key else "", MAX_CAPTION, key=key)
            if st.form_submit_button(_("Pin it"), type="primary"):
                _attempt(lambda: stories.pin(demo.stage.dataset, story, caption), lambda _id: _("Pinned. See Stories."))


def _keep_button(demo: Demo, turns: list[Turn]) -> None:
    dataset = demo.stage.dataset
    with _popover(_("Add to a dataset"), "add", "demo-keep") as shown:
        if not shown.open:
            return
        name = st.selectbox(
            _("Dataset"), own_datasets(demo.context), accept_new_options=demo.context.may("admin"), width=340
        )
        notice(_("Only the labels that you gave here go with it, and no prediction."), "quiet")
        if st.button(_("Add it"), type="primary", disabled=not name) and name:
            _attempt(
                lambda: stories.keep(dataset.store, name, turns, annotator=demo.context.annotator),
                lambda dialogue: _("Added as the dialogue {name}.", name=dialogue),
            )


def _meant(demo: Demo, turns: list[Turn], identity: str) -> None:
    key = f"demo-meant-{identity}"

    def stated() -> None:
        if demo.typed == turns:
            intent = st.session_state[key]
            given = (Label(intent, demo.context.annotator),) if intent else ()
            demo.typed[-1] = replace(turns[-1], intent=intent, labels=given)

    st.session_state[key] = turns[-1].intent if turns[-1].intent in demo.stage.intents else None
    question = _("What did you mean?")
    options: dict[str, Any] = {"placeholder": question, "label_visibility": "collapsed", "width": 210}
    st.selectbox(question, sorted(demo.stage.intents), None, key=key, on_change=stated, **options)


def _popover(label: str, icon: str, key: str) -> Any:
    """Its contents are drawn only while it is open, which keeps a typed turn quick."""
    return st.popover(label, icon=f":material/{icon}:", key=key, on_change="rerun")


def _attempt(work: Callable[[], T], done: Callable[[T], str]) -> None:
    """A fragment's rerun never reaches the page's own reporting."""
    try:
        notice(done(work()), "success")
    except InputError as error:
        notice(str(error), "error")
