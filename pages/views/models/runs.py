"""Draws the table of runs, and what can be done with the chosen one."""

from functools import partial

import streamlit as st

from db.models.runs import Run, verdicts_of
from db.queries.counts import labelled_in
from drawing.language import _
from drawing.templating import render
from pages.views import address
from pages.views.explore import filters
from pages.views.markup import (
    confirm_button,
    download_button,
    once_button,
    picker,
)
from pages.views.models.cases import cases_card
from pages.views.models.outside import outside_panel
from pages.views.models.serving import serving_state
from pages.views.session import Context, browser_zone
from workflows.models import runs as models
from workflows.models.scoring import is_measured
from workflows.models.standings import standing_of

PAGE = 10


def runs_table(context: Context, known: list[Run]) -> None:
    dataset, offset = context.dataset, filters.page_offset(len(known), PAGE)
    chosen = next((run for run in known if run.id == address.number("run")), context.run or known[0])
    rows = [standing_of(dataset, run) for run in known[offset : offset + PAGE]]
    verdicts, size = verdicts_of(dataset), labelled_in(dataset, "test")
    serving_state(context, chosen, verdicts.get(chosen.id))
    table = render("models/runs", rows=rows, open=chosen.id, zone=browser_zone(), size=size, verdicts=verdicts)
    picker(table, lambda run: address.put("run", run), key="runs")
    with st.container(horizontal=True):
        if context.may("admin"):
            run_buttons(context, chosen)
        filters.pager(len(known), PAGE)
    if chosen.about.outside:
        outside_panel(context, chosen)
    else:
        st.html(render("models/trust", run=chosen, measured=is_measured(dataset, chosen)))
    cases_card(context, [run for run in reversed(known) if run.served or run.id == chosen.id])


def run_buttons(context: Context, run: Run) -> None:
    dataset = context.dataset
    activate = partial(models.activate, dataset, run.id)
    once_button(_("Make run {run} active", run=run.id), activate, key=f"activate-{run.id}", disabled=run.active)
    if run.about.outside:
        question = _("Delete run {run}, {model}, with its answers and its analysis?", run=run.id, model=run.title)
    else:
        question = _("Delete run {run}, {model}, with its weights and its analysis?", run=run.id, model=run.title)
        download_button(_("Download the model"), lambda: models.export_model(dataset, run), f"run-{run.id}.safetensors")
    confirm_button(
        _("Delete"),
        question,
        partial(models.delete_run, dataset, run.id),
        key=f"delete-{run.id}",
        confirm=_("Delete run {run} for good", run=run.id),
        disabled=run.active or run.served,
    )
