"""Draws the Models page, with the runs, training in the background, and the name lists that training uses."""

from functools import partial

import streamlit as st

from db.data.datasets import all_datasets
from db.models import runs
from db.models.runs import Run
from drawing.language import _, translated
from drawing.templating import render
from gisnn.errors import InputError
from gisnn.recipes import RECIPES, recipe_named
from pages.views import address, session
from pages.views.explore import filters
from pages.views.jobs import last_failure, progress
from pages.views.markup import (
    choice_key,
    confirm_button,
    download_button,
    notice,
    notice_next,
    once_button,
    picker,
    reported,
)
from pages.views.models import name_lists
from pages.views.models.uploads import file_drop
from pages.views.session import Context, browser_zone
from workflows import jobs
from workflows.data.name_lists import lists_changed_since
from workflows.models import runs as models
from workflows.models.scoring import is_measured
from workflows.models.standings import labelled_test_samples, standing_of
from workflows.tasks import keep_measured

_PAGE = 10


def training_card(context: Context) -> None:
    def train() -> None:
        # The settings are read now, since one may have been typed just before the click.
        settings = {name: st.session_state[name] for name in ("model", "seed", "epochs", "from_scratch")}
        recipe_named(settings["model"])  # A click that crossed a change of language brings a title, not a name.
        jobs.start(context.dataset, "train", **settings)

    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.selectbox(
            _("Model"),
            RECIPES,
            format_func=lambda name: translated(RECIPES[name].title),
            key=choice_key("model"),
            width=230,
        )
        with st.popover(_("Settings"), icon=":material/tune:"):
            st.number_input(_("Seed"), 0, 2**31, None, placeholder=_("automatic"), key="seed")
            st.number_input(_("Epochs"), 1, 1000, None, placeholder=_("automatic"), key="epochs")
            st.checkbox(
                _("From scratch"),
                help=_("Otherwise, after a few changed labels, the default model continues from the active run."),
                key="from_scratch",
            )
        title = _("Retrain") if context.run else _("Train")
        st.button(title, type="primary", icon=":material/play_arrow:", key="train", on_click=reported(train))


def training_state(context: Context) -> None:
    dataset, run = context.dataset, context.run
    if run and not run.about.imported:
        changed = len(runs.changed_since(dataset, run))
        notice(
            _("Labels changed since run {run}: {count:,}.", run=run.id, count=changed), "info" if changed else "quiet"
        )
    if run and lists_changed_since(dataset, run):
        notice(_("The name lists have changed since run {run} was trained. Retrain to use them.", run=run.id))
    last_failure(dataset)
    progress(dataset, key="models")


def runs_table(context: Context, known: list[Run]) -> None:
    dataset, offset = context.dataset, filters.page_offset(len(known), _PAGE)
    chosen = next((run for run in known if run.id == address.number("run")), context.run or known[0])
    rows = [standing_of(dataset, run) for run in known[offset : offset + _PAGE]]
    zone = browser_zone()
    table = render("models/runs", rows=rows, open=chosen.id, zone=zone, size=labelled_test_samples(dataset))
    picker(table, lambda run: address.put("run", run), key="runs")
    with st.container(horizontal=True):
        if context.may("admin"):
            run_buttons(context, chosen)
        filters.pager(len(known), _PAGE)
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


def model_import(context: Context) -> None:
    dataset = context.dataset

    def add(data: bytes, file_name: str) -> None:
        if dataset.id not in [one.id for one in all_datasets(dataset.store)]:  # An import would make it anew.
            raise InputError("The dataset “{name}” has been deleted.", name=dataset.name)
        run = runs.chosen_run(dataset, models.import_model(dataset.store, dataset.name, data, file_name))
        address.put("run", run.id)
        if run.active:
            notice_next(_("The model is now run {run}, and active.", run=run.id))
        else:
            said = _(
                "The model is now run {run}. It lacks some of this dataset's intents, so it is not active.", run=run.id
            )
            notice_next(said, "warning")

    st.subheader(_("Import a model"), anchor=False)
    notice(_("A model file downloaded from another workspace."), "quiet")
    file_drop(_("Import a model"), add, name="model-file")


def main() -> None:
    context = session.current()
    known = runs.all_runs(context.dataset)
    keep_measured(context.dataset, known[filters.page_offset(len(known), _PAGE) :][:_PAGE])
    st.title(_("Models"), anchor=False)
    with st.container(border=True):
        if context.may("admin"):
            training_card(context)
        else:
            notice(_("An admin trains and manages the models."), "quiet")
        training_state(context)
    if known:
        runs_table(context, known)
    if name_lists.has_names(context):
        with st.container(border=True):
            name_lists.card(context)
        if context.may("admin"):
            with st.container(border=True):
                model_import(context)
    elif context.may("admin"):
        left, right = st.columns(2, border=True)
        with left:
            name_lists.empty_card(context)
        with right:
            model_import(context)


main()
