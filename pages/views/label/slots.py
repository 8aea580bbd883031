"""Draws a dataset's slots under its intents, with the forms that add one and remove an unused one."""

from functools import partial

import streamlit as st

from db.data.datasets import MAX_NAME, Dataset
from drawing.language import _
from drawing.templating import render
from pages.views.label.samples import slot_colours
from pages.views.markup import notice, notice_next, once_button, reported
from pages.views.session import Context
from workflows.labelling.annotation import add_slot, remove_slot, slot_counts


def slots_part(context: Context) -> None:
    dataset, counts = context.dataset, slot_counts(context.dataset)
    if not counts:
        with st.popover(_("Add a slot"), type="tertiary"), st.container(width=340):
            notice(_("A slot is a kind of name, such as singer. Once there is one, you can mark names."), "quiet")
            _adding(dataset)
        return
    st.subheader(_("Slots"), anchor=False)
    _adding(dataset)
    st.html(render("labelling/slots", counts=counts, colours=slot_colours(counts)))
    if context.may("admin") and (unused := [name for name, count in counts.items() if not count]):
        with st.container(horizontal=True, vertical_alignment="bottom"):
            name = st.selectbox(_("Slot without spans"), unused, width=200)
            once_button(_("Remove"), partial(remove_slot, dataset, name), key=f"slot-{name}", icon=":material/delete:")


def _adding(dataset: Dataset) -> None:
    def add() -> None:
        if name := st.session_state["new-slot"]:  # a second click finds the field emptied by the first
            if not add_slot(dataset, name):
                notice_next(_("There is already a slot “{name}”.", name=name.strip()), "info")
            st.session_state["new-slot"] = ""

    with st.form("add-slot", border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        st.text_input(_("New slot"), max_chars=MAX_NAME, key="new-slot", width=200)
        st.form_submit_button(_("Add it"), icon=":material/add:", on_click=reported(add))
