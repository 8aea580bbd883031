"""Draws the Data page, which imports, exports and deletes dialogues, and warns of faults in the dataset."""

from functools import partial

import streamlit as st

from db.data.clips import has_clips
from db.queries import samples
from db.queries.counts import dataset_size
from db.queries.filtering import Filter
from drawing.language import _, ngettext, translated
from gisnn.data.downloads import CORPORA
from gisnn.errors import InputError
from gisnn.formats import WRITE_FORMATS
from gisnn.formats.audio import packing
from pages.views import address, session
from pages.views.data.importing import finish_import, import_tab
from pages.views.errors.plan import reminder
from pages.views.errors.warnings import warnings_tab
from pages.views.explore import filters
from pages.views.markup import download_button, notice, notice_next, reported
from pages.views.session import Context
from workflows.data import transfer
from workflows.data.editing import delete_dataset
from workflows.processes import apart


def export_tab(_context: Context) -> None:
    context = session.viewed()
    dataset, run, stem = context.dataset, context.run, transfer.file_stem(context.dataset)
    filter = filters.controls(context)
    total = samples.count(dataset, run, filter)
    scope = ngettext("The whole dataset: 1 sample.", "The whole dataset: {count:,} samples.", total)
    notice(
        scope if filter == Filter() else _("Samples that match: {count:,}, with their dialogues.", count=total), "quiet"
    )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        format = st.selectbox(
            _("Format"), WRITE_FORMATS, format_func=lambda name: translated(WRITE_FORMATS[name].title), width=240
        )
        predictions = st.checkbox(_("Predictions, gate values and kinds"), disabled=not run)
        annotators = st.checkbox(_("Who gave which label"), True)
        with_clips = format in packing.FORMATS and has_clips(dataset) and st.checkbox(_("With the clips, as .zip"))
    if st.button(_("Prepare the file"), type="primary", disabled=not total):
        with st.spinner(_("Writing")):
            write = transfer.export_small_zip if with_clips else transfer.export
            written = apart(
                dataset, write, format, run=run, filter=filter, predictions=predictions, annotators=annotators
            )
        for sentence in written.left_out:
            notice(sentence, "warning")
        extension = ".zip" if with_clips else WRITE_FORMATS[format].extension
        download_button(_("Download"), written.data, stem + extension, key="download")
    st.divider()
    meaning = _("Every label ever given or undone: who, when, and what the model suggested.")
    log = partial(apart, dataset, transfer.export_log, "csv")
    download_button(_("Download the label log"), log, f"{stem}-labels.csv", icon=":material/history:", help=meaning)


def corpora_tab(context: Context) -> None:
    descriptions = {
        "ccks2018": _("The paper's data: 12,000 three-turn voice dialogues, music or not, and 3,000 without labels."),
        "nlpcc2018": _("In-car voice logs with 11 intents. Every turn is labelled, so shifts are known."),
    }
    for column, (name, corpus) in zip(st.columns(len(CORPORA), border=True), CORPORA.items(), strict=True):
        column.subheader(translated(corpus.title), anchor=False)
        column.markdown(descriptions[name])
        column.caption(translated(corpus.credit))
        if column.button(_("Download and import"), key=f"fetch-{name}", icon=":material/cloud_download:"):
            with st.spinner(_("Downloading")):
                result = transfer.import_readings(context.dataset.store, name, transfer.fetch(corpus), treat_as="new")
            finish_import(name, result)


def delete_tab(context: Context) -> None:
    dataset, size = context.dataset, dataset_size(context.dataset)

    def delete() -> None:
        if st.session_state[key].strip() != dataset.name:
            raise InputError("That is not the dataset's name, so nothing was deleted.")
        delete_dataset(dataset)
        notice_next(_("The dataset “{name}” is deleted.", name=dataset.name))
        st.query_params.clear()

    warning = _(
        "This deletes “{name}” for good, with every run and the history of its labels. Dialogues: {dialogues:,}; "
        "labels: {labelled:,}. To keep a copy, run `gisnn backup` first.",
        name=dataset.name,
        dialogues=size.dialogues,
        labelled=size.labelled,
    )
    with st.form("delete-dataset", border=False, width=640):
        notice(warning, "warning")
        st.text_input(_("Type the dataset's name to confirm"), key=(key := f"delete-{dataset.id}"))
        st.form_submit_button(_("Delete this dataset"), icon=":material/delete:", on_click=reported(delete))


def main() -> None:
    context = session.current()
    st.title(_("Data"), anchor=False)
    if not context.may("admin") and address.one("tab", ["warnings"]):  # The Errors page links here for everybody.
        warnings_tab(context)
        return
    context.dataset.store.require("admin")
    with st.container():  # It is always there, so that what follows keeps its place.
        reminder(context)
    tabs = {
        "import": (_("Import"), import_tab),
        "warnings": (_("Warnings"), warnings_tab),
        "export": (_("Export"), export_tab),
        "corpora": (_("Public corpora"), corpora_tab),
        "delete": (_("Delete"), delete_tab),
    }
    titles = {name: title for name, (title, _draw) in tabs.items()}
    tabs[address.switch("tab", _("Section"), titles, clears=filters.ALL)][1](context)


main()
