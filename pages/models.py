"""Models: the runs, training in the background, and the name lists that it uses."""

from datetime import timedelta, timezone

import streamlit as st

from db import runs
from db.datasets import Dataset, lexicon_sizes, save_lexicons
from db.runs import Run
from drawing.language import _, translated
from drawing.templating import render
from gisnn.recipes import RECIPES
from pages.views import address, filters, session
from pages.views.jobs import last_failure, progress
from pages.views.markup import notice, notice_next, picker, reported, reporting
from pages.views.session import Context
from workflows import jobs, models
from workflows.scoring import scores_of
from workflows.transfer import read_lexicon

_PAGE = 10


def training_card(context: Context) -> None:
    dataset, run = context.dataset, context.run
    with st.container(horizontal=True, vertical_alignment="bottom"):
        model = st.selectbox(
            _("Model"), RECIPES, format_func=lambda name: translated(RECIPES[name].title), key="model", width=230
        )
        with st.popover(_("Settings"), icon=":material/tune:"):
            seed = st.number_input(_("Seed"), 0, 2**31, None, placeholder=_("automatic"))
            epochs = st.number_input(_("Epochs"), 1, 1000, None, placeholder=_("automatic"))
            from_scratch = st.checkbox(
                _("From scratch"),
                help=_("Otherwise, after a few changed labels, the default model continues from the active run."),
            )
        st.button(
            _("Retrain") if run else _("Train"),
            type="primary",
            icon=":material/play_arrow:",
            key="train",
            on_click=reported(
                jobs.start, dataset, "train", model=model, seed=seed, epochs=epochs, from_scratch=from_scratch
            ),
        )


def training_state(context: Context) -> None:
    dataset, run = context.dataset, context.run
    if run and not run.about.get("imported"):
        changed = len(runs.changed_since(dataset, run))
        notice(
            _("Labels changed since run {run}: {count:,}.", run=run.id, count=changed),
            "info" if changed else "quiet",
        )
    last_failure(dataset)
    progress(dataset, key="models")


def runs_table(context: Context, known: list[Run]) -> None:
    dataset, offset = context.dataset, filters.page_offset(len(known), _PAGE)
    chosen = next((run for run in known if run.id == address.number("run")), context.run or known[0])
    rows = [
        (
            run,
            scores_of(dataset, run),
            scores_of(dataset, run, imported=True),
            len(runs.changed_since(dataset, run)),
        )
        for run in known[offset : offset + _PAGE]
    ]
    zone = timezone(timedelta(minutes=-(st.context.timezone_offset or 0)))
    picker(render("runs", rows=rows, open=chosen.id, zone=zone), lambda run: address.put("run", run), key="runs")
    with st.container(horizontal=True):
        if context.may("admin"):
            run_buttons(dataset, chosen)
        filters.pager(len(known), _PAGE)


def run_buttons(dataset: Dataset, run: Run) -> None:
    activate = reported(runs.activate, dataset, run.id)
    st.button(_("Make run {run} active", run=run.id), disabled=run.active, on_click=activate)
    st.download_button(
        _("Download the model"),
        lambda: models.export_model(dataset, run),
        f"run-{run.id}.safetensors",
        icon=":material/download:",
        on_click="ignore",
    )
    with st.popover(_("Delete"), icon=":material/delete:", disabled=run.active, key=f"delete-{run.id}"):
        st.button(_("Delete run {run} for good", run=run.id), on_click=reported(runs.delete_run, dataset, run.id))


def name_lists(context: Context) -> None:
    def add() -> None:
        with reporting():
            files = st.session_state["lexicon-files"]
            save_lexicons(context.dataset, dict(read_lexicon(file.getvalue(), file.name) for file in files))

    st.subheader(_("Name lists"), anchor=False)
    notice(
        _("Songs, contacts or places, a name a line. The default model uses them from its next training."),
        "quiet",
    )
    for title, size in lexicon_sizes(context.dataset).items():
        with st.container(horizontal=True, vertical_alignment="center"):
            st.text(_("{title}: {count:,} names", title=title, count=size), width="stretch")
            st.button(
                _("Remove"),
                key=f"remove-{title}",
                type="tertiary",
                on_click=reported(save_lexicons, context.dataset, {title: []}),
            )
    st.file_uploader(
        _("Add name lists"),
        accept_multiple_files=True,
        key="lexicon-files",
        on_change=add,
        label_visibility="collapsed",
    )


def model_import(context: Context) -> None:
    def add() -> None:
        if file := st.session_state["model-file"]:
            with reporting():
                run = models.import_model(context.dataset.store, context.dataset.name, file.getvalue(), file.name)
                notice_next(_("The model is now run {run}, and active.", run=run))

    st.subheader(_("Import a model"), anchor=False)
    notice(_("A model file downloaded from another workspace."), "quiet")
    st.file_uploader(_("Import a model"), key="model-file", on_change=add, label_visibility="collapsed")


def main() -> None:
    context = session.current()
    st.title(_("Models"), anchor=False)
    with st.container(border=True):
        if context.may("admin"):
            training_card(context)
        else:
            notice(_("An admin trains and manages the models."), "quiet")
        training_state(context)
    if known := runs.all_runs(context.dataset):
        runs_table(context, known)
    if not context.may("admin"):
        return
    left, right = st.columns(2, border=True)
    with left:
        name_lists(context)
    with right:
        model_import(context)


main()
