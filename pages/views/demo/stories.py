"""Draws the stories on offer, the pins, and the presenter mode that steps through them."""

from collections.abc import Sequence
from functools import partial

import streamlit as st

from analysis.demo.steps import Step
from drawing.language import _
from pages.views.demo.showing import Demo
from pages.views.markup import component, notice, once_button, reported
from pages.views.session import link
from workflows.demo import stories
from workflows.demo.examples import last_steps
from workflows.demo.stories import Pin, Story

_SLIDE_STEPS = 4


def stories_section(demo: Demo) -> None:
    dataset, admin = demo.demo_run.dataset, demo.context.may("admin")
    kept = stories.all_pins(dataset)
    pinned = stories.of_pins(dataset, kept)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button(
            _("Present"),
            type="primary",
            icon=":material/slideshow:",
            disabled=not (pinned or demo.offered),
            on_click=_present,
        )
        if pinned:
            notice(_("The pins are presented, and go into the report, in this order."), "quiet")
        elif admin:
            notice(_("Pin stories to choose and order them. Until then, all of these are presented."), "quiet")
    with st.container():
        _pin_list(demo, kept, pinned)
    if not demo.offered:
        notice(_("No story was found outside the training split. Type a dialogue under Conversation."))
    answered = list(zip(demo.offered, last_steps(demo.demo_run, demo.offered), strict=True))
    for start in range(0, len(answered), 2):
        for column, (story, steps) in zip(st.columns(2), answered[start : start + 2], strict=False):
            with column.container(border=True, height="stretch", gap="xsmall", vertical_alignment="distribute"):
                _card(demo, story, demo.title(story), steps)
                with st.container(horizontal=True, vertical_alignment="center"):
                    _open_link(story)
                    if admin:
                        there = any(map(story.says_the_same, pinned))
                        once_button(
                            _("Pinned") if there else _("Pin"),
                            partial(stories.pin, dataset, story, demo.title(story)),
                            key=f"demo-pin-{story.key}-{story.kind}",
                            icon=":material/keep:",
                            type="tertiary",
                            disabled=there,
                        )


def presenter(demo: Demo) -> bool:
    """Presents the stories, and says whether there were any. One in the address that is not among them goes first."""
    shown = stories.pinned(demo.demo_run.dataset) or demo.offered
    if (opened := demo.opened()) and opened.key not in [story.key for story in shown]:
        shown = [opened, *shown]
    if shown:
        slides = [(story, demo.demo_run.scene(story.dialogues, _SLIDE_STEPS)) for story in shown]
        component("presenter")(
            data=str(demo.demo_run.draw("demo/slides", slides=slides)), key="presenter", on_left_change=_leave
        )
    return bool(shown)


def _present() -> None:
    st.query_params.pop("story", None)
    st.query_params["present"] = "1"


def _leave() -> None:
    for name in ("present", "story"):
        st.query_params.pop(name, None)
    st.query_params["view"] = "stories"


def _pin_list(demo: Demo, kept: list[Pin], pinned: list[Story]) -> None:
    """Shows the pins in order. Those that this visitor has just removed stay in their places, to be brought back."""
    dataset = demo.demo_run.dataset
    removed: dict[int, Pin] = st.session_state.setdefault(f"demo-unpinned-{dataset.id}", {})
    gone = [
        (pin, story)
        for pin, story in zip(removed.values(), stories.of_pins(dataset, list(removed.values())), strict=True)
        if not any(map(story.says_the_same, pinned))
    ]
    for pin, story in sorted([*zip(kept, pinned, strict=True), *gone], key=lambda one: (one[0].position, one[0].id)):
        with st.container(border=True, gap="xsmall", key=f"demo-{story.key}"):
            if pin not in kept:
                with st.container(horizontal=True, vertical_alignment="center"):
                    restore = partial(stories.restore_pin, dataset, pin)
                    once_button(_("Undo"), restore, key=f"demo-repin-{pin.id}", icon=":material/undo:")
                    notice(_("“{caption}” is unpinned.", caption=demo.title(story)), "quiet")
                _card(demo, story, "")
            elif demo.context.may("admin"):
                _pin_controls(demo, kept, pin, story, removed)
                _card(demo, story, "")
            else:
                _card(demo, story, demo.title(story))
                _open_link(story)


def _pin_controls(demo: Demo, kept: list[Pin], pin: Pin, story: Story, removed: dict[int, Pin]) -> None:
    dataset, place, key = demo.demo_run.dataset, kept.index(pin), f"demo-pin-caption-{pin.id}"

    def unpin() -> None:
        if last := stories.remove_pin(dataset, pin.id):
            removed[pin.id] = last

    st.session_state[key] = pin.caption
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.markdown(f"**{place + 1}**", width=18)
        st.text_input(
            _("Caption"),
            key=key,
            max_chars=stories.MAX_CAPTION,
            placeholder=_("Caption"),
            label_visibility="collapsed",
            on_change=reported(lambda: stories.set_caption(dataset, pin.id, st.session_state[key])),
        )
        for label, icon, to in [(_("Up"), "arrow_upward", place - 1), (_("Down"), "arrow_downward", place + 1)]:
            move, within = partial(stories.move_pin, dataset, pin.id, to), 0 <= to < len(kept)
            once_button(label, move, key=f"demo-{icon}-{pin.id}", icon=f":material/{icon}:", disabled=not within)
        once_button(_("Unpin"), unpin, key=f"demo-unpin-{pin.id}", icon=":material/keep_off:")
        _open_link(story)


def _card(demo: Demo, story: Story, title: str, steps: Sequence[Step] = ()) -> None:
    """`steps` are the story's `last_steps`, where the caller has them already."""
    answered = list(zip(story.dialogues, steps or last_steps(demo.demo_run, [story])[0], strict=True))
    st.html(demo.demo_run.draw("demo/story_card", title=title, dialogues=answered))


def _open_link(story: Story) -> None:
    link("demo", _("Open it"), story=story.key, **({"view": "same"} if len(story.dialogues) == 2 else {}))
