"""The stories: those on offer, the pins, and the presenter mode that steps through them."""

import streamlit as st

from db import pins
from drawing.language import _
from drawing.templating import render
from pages.views.demo.showing import Demo
from pages.views.markup import component, notice, reported
from pages.views.session import link
from workflows import stories
from workflows.stories import Story

_SLIDE_STEPS = 4


def story_shelf(demo: Demo) -> None:
    pinned = stories.pinned(demo.stage.dataset)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button(
            _("Present"),
            type="primary",
            icon=":material/slideshow:",
            disabled=not (pinned or demo.offered),
            on_click=_go,
            kwargs={"present": "1"},
        )
        if pinned:
            notice(_("The pins are presented, and go into the report, in this order."), "quiet")
        else:
            notice(_("Pin stories to choose and order them. Until then, all of these are presented."), "quiet")
    for place, story in enumerate(pinned):
        with st.container(border=True, gap="xsmall", key=f"demo-{story.key}"):
            if demo.context.may("admin"):
                _pin_controls(demo, story, place, len(pinned))
                _card(demo, story, "")
            else:
                _card(demo, story, story.title)
                _open_link(story)
    if not demo.offered:
        notice(_("No story was found outside the training split. Type a dialogue under Conversation, and pin it."))
    for start in range(0, len(demo.offered), 2):
        for column, story in zip(st.columns(2), demo.offered[start : start + 2], strict=False):
            with column.container(border=True, height="stretch", gap="xsmall", vertical_alignment="distribute"):
                _card(demo, story, story.title)
                with st.container(horizontal=True, vertical_alignment="center"):
                    _open_link(story)
                    there = any(one.dialogues == story.dialogues for one in pinned)
                    st.button(
                        _("Pinned") if there else _("Pin"),
                        key=f"demo-pin-{story.key}-{story.kind}",
                        icon=":material/keep:",
                        type="tertiary",
                        disabled=there or not demo.context.may("admin"),
                        on_click=reported(stories.pin, demo.stage.dataset, story, story.title),
                    )


def presenter(demo: Demo) -> bool:
    """Whether there was anything to present. A story in the address that is not among the slides goes first."""
    told = stories.pinned(demo.stage.dataset) or demo.offered
    if (opened := demo.opened()) and opened.key not in [story.key for story in told]:
        told = [opened, *told]
    if told:
        slides = [(story, demo.stage.scene(story.dialogues, _SLIDE_STEPS)) for story in told]
        component("presenter")(
            data=str(render("slides", slides=slides)), key="presenter", on_left_change=lambda: _go(view="stories")
        )
    return bool(told)


def _go(**query: str) -> None:
    st.query_params.from_dict({"dataset": st.session_state["dataset"], **query})


def _pin_controls(demo: Demo, story: Story, place: int, count: int) -> None:
    dataset, pin_id = demo.stage.dataset, int(story.key.removeprefix("pin-"))
    key = f"demo-pin-caption-{pin_id}"
    st.session_state[key] = story.caption
    with st.container(horizontal=True, vertical_alignment="center", wrap=False, gap="xsmall"):
        st.markdown(f"**{place + 1}**", width=18)
        st.text_input(
            _("Caption"),
            key=key,
            max_chars=pins.MAX_CAPTION,
            placeholder=_("Caption"),
            label_visibility="collapsed",
            on_change=reported(lambda: pins.set_caption(dataset, pin_id, st.session_state[key])),
        )
        for label, icon, to in [(_("Up"), "arrow_upward", place - 1), (_("Down"), "arrow_downward", place + 1)]:
            st.button(
                label,
                key=f"demo-{icon}-{pin_id}",
                icon=f":material/{icon}:",
                disabled=not 0 <= to < count,
                on_click=reported(pins.move_pin, dataset, pin_id, to),
            )
        unpin = reported(pins.remove_pin, dataset, pin_id)
        st.button(_("Unpin"), key=f"demo-unpin-{pin_id}", icon=":material/keep_off:", on_click=unpin)
        _open_link(story)


def _card(demo: Demo, story: Story, title: str) -> None:
    told = [
        (turns, steps[0])
        for turns, steps in zip(story.dialogues, demo.stage.steps_of_each(story.dialogues, 1), strict=True)
    ]
    st.html(demo.stage.draw("story_card", title=title, told=told))


def _open_link(story: Story) -> None:
    link("demo", _("Open it"), story=story.key, **({"view": "same"} if len(story.dialogues) == 2 else {}))
