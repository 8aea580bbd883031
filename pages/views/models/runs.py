"""Draws the table of runs, and what can be done with the chosen one."""

from functools import partial

import streamlit as st

from db.models.runs import Run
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
from pages.views.session import Context, browser_zone
from workflows.models import runs as models
from workflows.models.scoring import is_measured
from workflows.models.standings import labelled_test_samples, standing_of

PAGE = 10


def runs_table(context: Context, known: list[Run]) -> None:
    dataset, offset = context.dataset, filters.page_offset(len(known), PAGE)
    chosen = next((run for run in known if run.id == address.number("run")), context.run or known[0])
    rows = [standing_of(dataset, run) for run in known[offset : offset + PAGE]]
    zone = browser_zone()
    table = render("models/runs", rows=rows, open=chosen.id, zone=zone, size=labelled_test_samples(dataset))
    picker(table, lambda run: address.put("run", run), key="runs")
    with st.container(horizontal=True):
        if context.may("admin"):
            run_buttons(context, chosen)
        filters.pager(len(known), PAGE)
    st.html(render("models/trust", run=chosen, measured=is_measured(dataset, chosen)))


def run_buttons(context: Context, run: Run) -> None:
    dataset = context.dataset
    activate = partial(models.activate, dataset, run.id)
    once_button(_("Make run {run} active", run=run.id), activate, key=f"activate-{run.id}", disabled=run.active)
    download_button(_("Download the model"), lambda: models.export_model(dataset, run), f"run-{run.id}.safetensors")
    confirm_button(
        _("Delete"),
        _("Delete run {run}, {model}, with its weights and its analysis?", run=run.id, model=run.title),
        partial(models.delete_run, dataset, run.id),
        key=f"delete-{run.id}",
        confirm=_("Delete run {run} for good", run=run.id),
        disabled=run.active,
    )
