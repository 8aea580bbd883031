"""Draws the Models page, with training, the runs and their comparison, and the name lists that training uses."""

import streamlit as st

from db.models import runs
from drawing.language import _
from pages.views import address, session
from pages.views.errors.comparing import compare_tab
from pages.views.errors.plan import reminder
from pages.views.explore import filters
from pages.views.markup import notice
from pages.views.models import name_lists
from pages.views.models.adding import model_import
from pages.views.models.runs import PAGE, runs_table
from pages.views.models.training import training_card, training_state
from pages.views.session import Context
from workflows.tasks import keep_measured


def runs_tab(context: Context, known: list[runs.Run]) -> None:
    keep_measured(context.dataset, known[filters.page_offset(len(known), PAGE) :][:PAGE])
    with st.container(border=True):
        if context.may("admin"):
            training_card(context)
        else:
            notice(_("An admin trains and manages the models."), "quiet")
        training_state(context)
    if known:
        runs_table(context, known)
    if name_lists.has_names(context):
        if context.may("admin"):
            with st.container(border=True):
                model_import(context)
        with st.container(border=True):
            name_lists.card(context)
    elif context.may("admin"):
        left, right = st.columns(2, border=True)
        with left:
            name_lists.empty_card(context)
        with right:
            model_import(context)


def main() -> None:
    context = session.current()
    known = runs.all_runs(context.dataset)
    tab = address.one("tab", ["compare"], "runs")
    with (heading := st.container(horizontal=True, vertical_alignment="center")):
        st.title(_("Models"), anchor=False, width="content")
        if len(known) > 1 or tab == "compare":
            titles = {"runs": _("Runs"), "compare": _("Compare")}
            address.switch("tab", _("Section"), titles, clears=("against", *filters.ALL))
    with st.container():  # It is always there, so that what follows keeps its place.
        reminder(context)
    if tab == "compare":
        compare_tab(context, known, heading)
    else:
        runs_tab(context, known)


main()
