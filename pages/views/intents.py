"""The intents of a dataset: their table, and the means to add, describe, rename, merge and archive."""

import streamlit as st

from db import intents, tallies
from db.datasets import DIGITS, MAX_NAME, Dataset
from db.intents import MAX_DESCRIPTION, Intent
from drawing.language import _
from drawing.templating import render
from pages.views import address
from pages.views.markup import notice, notice_next, picker, reported
from pages.views.session import Context


def intents_tab(context: Context) -> None:
    known, counts = intents.all_intents(context.dataset), tallies.label_counts(context.dataset)
    known.sort(key=lambda intent: (intent.archived, intent.name.casefold()))
    chosen = next((intent for intent in known if intent.id == address.number("intent")), next(iter(known), None))
    left, right = st.columns([3, 2], gap="medium")
    with left:
        _adding(context.dataset)
        if not chosen:
            notice(_("There are no intents yet. Add them here, or as you label."))
            return
        table = render("intents", intents=known, counts=counts, open=chosen.id, colours=context.colours)
        picker(table, lambda id: address.put("intent", id), key="intents")
    with right, st.container(border=True):
        if not context.may("admin"):
            notice(_("An admin renames, merges and archives intents."), "quiet")
            return
        _editing(context.dataset, chosen)
        _merging(context.dataset, chosen, [other.name for other in known if other != chosen], counts.get(chosen.id, 0))


def _adding(dataset: Dataset) -> None:
    def add() -> None:
        intents.add(dataset, st.session_state["new-intent"], st.session_state["new-description"])
        st.session_state.update({"new-intent": "", "new-description": ""})

    with st.form("add-intent", border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        st.text_input(_("New intent"), key="new-intent", width=200)
        st.text_input(_("What it covers"), key="new-description")
        st.form_submit_button(_("Add"), icon=":material/add:", on_click=reported(add))


def _editing(dataset: Dataset, intent: Intent) -> None:
    key = f"intent-{intent}"  # so the form starts again whenever the intent has changed

    def save() -> None:
        name, digit = st.session_state[f"{key}-name"].strip(), st.session_state[f"{key}-digit"]
        intents.rename(dataset, intent.name, name)
        intents.describe(dataset, name, st.session_state[f"{key}-description"])
        intents.set_digit(dataset, name, digit)
        address.put("intent", intent.id)

    with st.form("edit-intent", border=False):
        with st.container(horizontal=True, wrap=False):
            st.text_input(_("Name##intent"), intent.name, MAX_NAME, key=f"{key}-name")
            digits = [*DIGITS, None]
            st.selectbox(
                _("Key"),
                digits,
                digits.index(intent.digit),
                lambda digit: "–" if digit is None else str(digit),
                key=f"{key}-digit",
                placeholder="–",
                disabled=intent.archived,
                width=90,
            )
        st.text_area(_("Description"), intent.description, max_chars=MAX_DESCRIPTION, key=f"{key}-description")
        with st.container(horizontal=True):
            st.form_submit_button(_("Save changes"), type="primary", on_click=reported(save))
            st.form_submit_button(
                _("Restore") if intent.archived else _("Archive"),
                help=_("An archived intent keeps its labels, but is neither offered nor suggested."),
                on_click=reported(intents.archive, dataset, intent.name, not intent.archived),
            )


def _merging(dataset: Dataset, intent: Intent, others: list[str], count: int) -> None:
    def join(into: str) -> None:
        moved = intents.merge(dataset, intent.name, into)
        notice_next(
            _("Merged “{name}” into “{into}”. Labels moved: {count:,}.", name=intent.name, into=into, count=moved)
        )

    into = st.selectbox(_("Merge into"), others, None, placeholder=_("Another intent"), key=f"merge-{intent.id}")
    if into:
        warning = _(
            "The {count:,} labels of “{name}” become “{into}”, and so do the runs' predictions. This cannot be undone.",
            count=count,
            name=intent.name,
            into=into,
        )
        notice(warning, "warning")
        st.button(_("Merge"), icon=":material/merge:", on_click=reported(join, into))
