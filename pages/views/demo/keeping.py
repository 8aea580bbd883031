"""Offers the ways to keep the dialogue on screen: pinning it, saying what it meant, and adding it to a dataset."""

from dataclasses import replace
from typing import Any

import streamlit as st

from drawing.language import _
from gisnn.dialogue import Label, Turn
from gisnn.errors import InputError
from pages.views.demo.showing import Demo, identity
from pages.views.markup import notice
from pages.views.session import own_datasets
from workflows.demo import stories
from workflows.demo.stories import MAX_CAPTION, Story


def pin_button(demo: Demo, story: Story) -> None:
    if demo.context.may("admin") and st.button(_("Pin"), icon=":material/keep:", key="demo-pin"):
        st.dialog(_("Pin"))(_pin_form)(demo, story)


def keep_button(demo: Demo, turns: list[Turn]) -> None:
    if st.button(_("Add to a dataset"), icon=":material/add:", key="demo-keep"):
        st.dialog(_("Add to a dataset"))(_keep_form)(demo, turns)


def meaning_box(demo: Demo, turns: list[Turn]) -> None:
    """Lets the visitor label the last typed turn."""
    key = f"demo-meant-{identity(turns)}"

    def stated() -> None:
        if demo.visit.typed == turns:
            intent = st.session_state[key]
            given = (Label(intent, demo.context.annotator),) if intent else ()
            demo.visit.typed = [*turns[:-1], replace(turns[-1], intent=intent, labels=given)]

    st.session_state[key] = turns[-1].intent if turns[-1].intent in demo.demo_run.intents else None
    question, names = _("What did you mean?"), sorted(demo.demo_run.intents)
    options: dict[str, Any] = {"placeholder": question, "label_visibility": "collapsed", "width": 210}
    st.selectbox(question, names, None, demo.demo_run.colours.full_title, key, on_change=stated, **options)


def confirmation() -> None:
    """Says what has just been kept. It goes beside the buttons, because the top of the page may be out of sight."""
    if message := st.session_state.pop("demo-kept", None):
        with st.container(width="content"):
            notice(message, "success")


def _pin_form(demo: Demo, story: Story) -> None:
    there = next(filter(story.says_the_same, stories.pinned(demo.demo_run.dataset)), None)
    if there:
        notice(_("This is pinned already. You can change its caption."), "quiet")
    with st.form("demo-pin-form", border=False):
        suggested = there.caption if there else demo.title(story) if story.key else ""
        caption = st.text_input(_("Caption"), suggested, MAX_CAPTION)
        if st.form_submit_button(_("Pin it"), type="primary"):
            stories.pin(demo.demo_run.dataset, story, caption)
            _close(_("Pinned. See Stories."))


def _keep_form(demo: Demo, turns: list[Turn]) -> None:
    name = st.selectbox(_("Dataset"), own_datasets(demo.context), accept_new_options=demo.context.may("admin"))
    try:
        stories.check_keepable(name or "", turns)
    except InputError as error:
        notice(error, "warning")
        return
    notice(_("Only the labels that you gave here go with it, and no prediction."), "quiet")
    if st.button(_("Add it"), type="primary", disabled=not name) and name:
        added = stories.keep(demo.demo_run.dataset.store, name, turns, annotator=demo.context.annotator)
        _close(_("Added as the dialogue {name}.", name=added))


def _close(message: str) -> None:
    st.session_state["demo-kept"] = message
    st.rerun()
