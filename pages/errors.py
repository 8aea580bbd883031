"""Draws the Errors page, which shows what the run gets wrong, why, and what to fix first."""

from functools import partial

import streamlit as st

from db.models.runs import Run
from db.queries.freshness import needs_networks
from drawing.language import _, pgettext
from pages.views import address, session
from pages.views.errors import tabs
from pages.views.errors.showing import selection_of, show
from pages.views.jobs import last_failure
from pages.views.markup import notice, once_button
from pages.views.session import Context
from workflows import jobs
from workflows.diagnosis.analysis import outdate
from workflows.tasks import keep_analysed

_OWN_JOBS = ("analyse", "refresh", "plan", "table_4", "behaviour", "train")  # which this page starts


def analysis_state(context: Context, run: Run) -> None:
    dataset = context.dataset

    def start(afresh: bool) -> None:
        jobs.start(dataset, "analyse", run=(outdate(dataset, run) if afresh else run).id)

    if any(job.task in ("analyse", "refresh") for job in jobs.open_jobs(dataset)):
        with st.container(width="content"):
            notice(_("Analysing…"), "quiet")
    elif context.may("admin") and (needs_networks(run) or not run.is_analysed):
        meaning = _("Finds the causes and the wrong labels, judges the training split out of fold, and makes the plan.")
        once_button(_("Analyse"), partial(start, False), key=f"analyse-{run.id}", type="primary", help=meaning)
    elif context.may("admin"):
        meaning = _("Doubts and causes already follow the labels. This trains the networks behind them afresh.")
        shown = {"type": "tertiary", "icon": ":material/refresh:", "help": meaning}
        once_button(_("Analyse again"), partial(start, True), key=f"analyse-again-{run.id}", **shown)


def follow_the_data(context: Context, run: Run, view: str) -> None:
    """Starts the analysis or its refresh, but no refresh that would reorder the queue of labels under a reviewer."""
    reviewing = st.session_state.get("errors-view") == view == "labels"
    st.session_state["errors-view"] = view
    keep_analysed(context.dataset, run, refresh=not reviewing)


def main() -> None:
    tabs.follow_old_address()
    context = session.viewed()
    if not (run := context.run):
        st.title(pgettext("page", "Errors"), anchor=False)
        notice(_("Errors come from a model, and there is none yet."))
        if context.may("admin"):
            session.link("models", _("Train a model"))
        return
    known = tabs.tabs_for(context.dataset, run)
    views = {name: view for tab in known for name, view in tab.views.items()}
    name = address.one("view", views, tabs.FRONT)
    follow_the_data(context, run, name)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.title(pgettext("page", "Errors"), anchor=False)
        selection = selection_of(context, views[name])
        analysis_state(context, run)
    with st.container():  # It is always there, so that what follows keeps its place.
        tabs.switch(known, name, selection)
        if any(job.task in _OWN_JOBS for job in jobs.recent_jobs(context.dataset)[:1]):
            last_failure(context.dataset)
    show(selection)


main()
