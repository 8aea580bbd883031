"""Draws the Errors page, which shows what the run gets wrong, why, and what to fix first."""

from functools import partial

import streamlit as st

from db.models.runs import Run
from drawing.language import _, pgettext
from pages.views import address, session
from pages.views.errors import tabs
from pages.views.errors.showing import selection_of, show
from pages.views.jobs import last_failure
from pages.views.markup import notice, once_button
from pages.views.session import Context
from workflows import jobs
from workflows.diagnosis.analysis import begin_first_analysis, is_complete, outdate
from workflows.jobs import open_jobs


def analysis_state(context: Context, run: Run) -> None:
    dataset = context.dataset

    def start(afresh: bool) -> None:
        jobs.start(dataset, "analyse", run=(outdate(dataset, run) if afresh else run).id)

    if any(job.task == "analyse" for job in open_jobs(dataset)):
        notice(_("The analysis is running. Results appear here as they come."), "quiet")
    elif not is_complete(dataset, run):
        last_failure(dataset)
        meaning = _("A full analysis trains the four models of Table 4, and judges the training split out of fold.")
        if context.may("admin"):
            once_button(_("Analyse"), partial(start, False), key=f"analyse-{run.id}", type="primary", help=meaning)
    elif context.may("admin"):
        meaning = _("Scores and kinds already follow the labels. This lets the judging models learn from them too.")
        shown = {"type": "tertiary", "icon": ":material/refresh:", "help": meaning}
        once_button(_("Analyse again"), partial(start, True), key=f"analyse-again-{run.id}", **shown)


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
    with st.container(horizontal=True, vertical_alignment="center"):
        st.title(pgettext("page", "Errors"), anchor=False)
        selection = selection_of(context, views[name])
        analysis_state(context, run)
    with st.container():  # It is always there, so that what follows keeps its place.
        tabs.switch(known, name)
    show(selection)
    if run.active and begin_first_analysis(context.dataset, run):
        st.rerun()


main()
