"""Draws the conversation: one dialogue, the things that can be done with it, and the box in which it is continued."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import streamlit as st

from drawing.language import _
from pages.views import address
from pages.views.demo import experiments, keeping
from pages.views.demo.showing import MAX_TYPED, Demo, answered, identity
from pages.views.explore.panel import shading_switch, view_of
from pages.views.markup import notice, once_button
from pages.views.models.cases import dialogue_button
from workflows.data.typed import typed_turns
from workflows.demo.stories import Story

Tool = Callable[[Demo, Story], Story]
"""A Tool draws a story that ends in a user's turn, and gives what it put on screen, which Pin then keeps."""


@st.fragment
def conversation(demo: Demo) -> None:
    tools: dict[str, tuple[str, Tool]] = {
        "talk": (_("Timeline"), _timeline),
        "what-if": (_("What if"), experiments.what_if),
        "same": (_("Same words"), experiments.same_words),
        "models": (_("Four models"), experiments.four_models),
    }
    tool, chosen = address.one("view", tools, "talk"), demo.chosen()
    story = chosen or demo.example(pairs=tool == "same")
    said = answered(story.dialogues[0]) if story else []
    on_screen = None
    with st.container(gap="xsmall"):
        with st.container(horizontal=True, vertical_alignment="center", horizontal_alignment="distribute"):
            notice(_source(demo, story, chosen), "quiet")
            _tool_switch({name: title for name, (title, _draw) in tools.items()}, tool)
        with st.container(gap="xsmall"):
            if story and said:
                on_screen = tools[tool][1](demo, replace(story, dialogues=[said, *story.dialogues[1:]]))
    _typing_box(demo)
    with st.container(horizontal=True, vertical_alignment="center"):
        _steering(demo, story, chosen, pairs=tool == "same")
        if on_screen:
            keeping.pin_button(demo, on_screen)
        if said and chosen and not chosen.key and demo.context.may("annotator"):
            keeping.keep_button(demo, chosen.dialogues[0])
            if said == chosen.dialogues[0]:
                keeping.meaning_box(demo, said)
        if said:
            dialogue_button(demo.context, said)
        keeping.confirmation()
    if said and tool == "talk":
        closer = st.expander(_("Look closer: which words counted"), key="demo-closer", on_change="rerun")
        if closer.open:
            with closer.container(horizontal=True, vertical_alignment="center"):
                attribution = shading_switch(demo.demo_run.run)
                if not demo.demo_run.run.about.outside:
                    notice(_("Attention is where the model looks. Attribution is what moved its answer."), "quiet")
            closer.html(view_of(demo.context, said, attribution=attribution))


def _timeline(demo: Demo, story: Story) -> Story:
    st.html(demo.demo_run.timeline(story.dialogues[0]))
    return experiments.as_shown(story, story.dialogues[:1])


def _source(demo: Demo, story: Story | None, chosen: Story | None) -> str:
    if not story:
        return _("Type what a user might say, then their next turn.")
    if not chosen:
        return _("Example · {title} · Type below to start your own.", title=demo.title(story))
    if story.dialogues[0][-1].speaker == "system":
        return _("The system has replied. Type the user's next turn.")
    return demo.title(story) if story.key else _("Your dialogue. It is not stored unless you ask.")


def _tool_switch(titles: dict[str, str], tool: str) -> None:
    """Draws the choice of tool. It shares `view` in the address with the sections, since all are the conversation."""
    st.session_state["demo-tool"] = tool
    st.pills(
        _("What to do with this dialogue"),
        list(titles),
        format_func=titles.__getitem__,
        required=True,
        key="demo-tool",
        on_change=lambda: address.put("view", st.session_state["demo-tool"], "talk"),
        label_visibility="collapsed",
    )


def _typing_box(demo: Demo) -> None:
    def said() -> None:
        if typed := typed_turns((st.session_state["demo-say"] or "").splitlines()):
            story = demo.chosen()
            demo.take([*(story.dialogues[0] if story else []), *typed])

    prompt = _("Type the user's next turn and press Enter. Begin with “system:” to reply as the system.")
    with st.container():
        st.chat_input(prompt, key="demo-say", max_chars=MAX_TYPED, on_submit=said)


def _steering(demo: Demo, story: Story | None, chosen: Story | None, *, pairs: bool) -> None:
    """Shows the buttons that change which dialogue is on screen. None of them loses a typed one."""
    if chosen:
        turns = chosen.dialogues[0]
        key = identity(turns)
        once_button(_("Start again"), partial(demo.take, []), key=f"demo-again-{key}", icon=":material/refresh:")
        back = partial(demo.take, turns[:-1])
        once_button(_("Take back a turn"), back, key=f"demo-back-{key}", icon=":material/undo:")
    if story and not demo.visit.typed and len(others := demo.examples(pairs=pairs)) > 1:
        following = others[(others.index(story) + 1) % len(others) if story in others else 0]
        st.button(_("Next example"), icon=":material/skip_next:", on_click=demo.show_example, args=(following,))
    if aside := demo.put_aside():
        restore = partial(demo.take, aside)
        once_button(_("Back to your dialogue"), restore, key=f"demo-aside-{identity(aside)}", icon=":material/redo:")
