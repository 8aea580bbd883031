"""Errors: the samples that needed their history or were misled by it, as in the paper's Table 4."""

import streamlit as st

from db import samples
from db.runs import Run
from db.samples import Filter
from drawing.language import _
from drawing.templating import render
from drawing.terms import kind_meanings, kind_titles
from gisnn.recipes import RECIPES, TABLE_4
from pages.views import address, filters, session
from pages.views.dialogue import open_sample, opened_sample, sample_panel
from pages.views.jobs import last_failure
from pages.views.markup import notice, picker
from pages.views.session import Context
from workflows import jobs
from workflows.errors import is_analysed, with_models

_PAGE = 6


def offer_analysis(context: Context, run: Run) -> None:
    if is_analysed(context.dataset, run):
        return
    last_failure(context.dataset)
    with st.container(horizontal=True, vertical_alignment="center"):
        if any(job.task == "analyse" for job in jobs.open_jobs(context.dataset)):
            notice(_("The analysis is running. Results appear here as they come."))
            return
        notice(_("A full analysis trains the four models of Table 4, and judges the training split out of fold."))
        st.button(_("Analyse"), type="primary", on_click=lambda: jobs.start(context.dataset, "analyse", run=run.id))


def main() -> None:
    context = session.current()
    st.title(_("Errors"), anchor=False)
    dataset, run = context.dataset, context.run
    if not run:
        notice(_("Errors come from a model, and there is none yet."))
        session.link("models", _("Train a model"))
        return
    offer_analysis(context, run)
    waiting = samples.kind_counts(dataset, run, Filter())
    titles = {name: f"{title} · {waiting[name]:,}" for name, title in kind_titles().items()}
    with st.container(horizontal=True, vertical_alignment="center"):
        kind = address.switch("kind", _("Kind"), titles, clears=filters.PLACE)
        notice(kind_meanings()[kind], "quiet")
        filters.pager(waiting[kind], _PAGE)
    offset = filters.page_offset(waiting[kind], _PAGE)
    found = samples.find(dataset, run, Filter(kinds=(kind,)), order="history_effect", offset=offset, limit=_PAGE)
    opened = opened_sample(context, found)
    if found:
        models = {name: RECIPES[name].title for name in TABLE_4}
        errors = with_models(dataset, run, found)
        table = render("table_4", errors=errors, models=models, open=opened and opened.turn_id, colours=context.colours)
        picker(table, open_sample, key="errors")
    else:
        notice(_("No sample is of this kind."))
    if opened:
        sample_panel(context, opened)


main()
