"""Data: dialogues in and out."""

from pathlib import PurePath

import streamlit as st

from db import samples
from db.deleting import delete_dataset
from db.filtering import Filter
from db.importing import Imported
from db.tallies import counts
from drawing.language import _, translated
from drawing.terms import split_titles
from gisnn.corpora import CORPORA
from gisnn.errors import InputError
from gisnn.formats import WRITE_FORMATS
from pages.views import address, filters, session, upload
from pages.views.markup import notice, notice_next, reported
from pages.views.session import Context
from workflows import transfer
from workflows.processes import apart


def finish_import(name: str, result: Imported, refused: int = 0) -> None:
    said = [
        _(
            "Added {added:,} dialogues; {there:,} already there; {refused:,} refused.",
            added=result.added,
            there=result.already_there,
            refused=refused,
        )
    ]
    notice_next(" ".join([*said, *result.remarks()]))
    st.session_state["uploads"] = st.session_state.get("uploads", 0) + 1  # a new uploader, and so an empty one
    session.choose_dataset(name)
    st.rerun()


def import_tab(context: Context) -> None:
    label = _("CSV, Excel, JSON Lines, Label Studio, doccano, Rasa, Prodigy, CCKS2018, NLPCC 2018 or plain text")
    files = st.file_uploader(label, accept_multiple_files=True, key=f"upload-{st.session_state.get('uploads', 0)}")
    if not files:
        notice(_("You see how each file was read before anything is written."), "quiet")
        return
    previews = []
    for file in files:
        with st.container(border=True):
            previews.append(upload.preview(file))
    readings = [reading for reading in previews if reading]
    refused = sum(len(reading.problems) for reading in readings)
    stem = PurePath(files[0].name).stem.strip()
    names = list(dict.fromkeys([*session.own_datasets(context), stem or "default"]))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.selectbox(
            _("Into the dataset"), names, accept_new_options=True, help=_("Type a name to start a new one.")
        )
        titles = split_titles()
        split = st.selectbox(_("Split"), titles, None, titles.__getitem__, placeholder=_("The file's own, or 7:1:2"))
        skip_bad = bool(refused) and st.checkbox(_("Take the good records only"))
        ready = len(readings) == len(files) and (skip_bad or not refused)
        chosen = st.button(_("Import"), type="primary", disabled=not ready, key="import")
    if chosen and ready:
        with st.spinner(_("Importing")):
            result = transfer.import_readings(context.dataset.store, name, readings, split=split, skip_bad=skip_bad)  # type: ignore[arg-type]
        finish_import(name, result, refused)


def export_tab(context: Context) -> None:
    dataset, run = context.dataset, context.run
    filter = filters.controls(context)
    total = samples.count(dataset, run, filter)
    scope = _("The whole dataset: {count:,} samples.", count=total)
    notice(
        scope if filter == Filter() else _("Samples that match: {count:,}, with their dialogues.", count=total),
        "quiet",
    )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        format = st.selectbox(
            _("Format"), WRITE_FORMATS, format_func=lambda name: translated(WRITE_FORMATS[name].title), width=240
        )
        predictions = st.checkbox(_("Predictions, gate values and kinds"), disabled=not run)
        annotators = st.checkbox(_("Who gave which label"), True)
    if st.button(_("Prepare the file"), type="primary", disabled=not total):
        with st.spinner(_("Writing")):
            written = apart(
                dataset, transfer.export, format, run=run, filter=filter, predictions=predictions, annotators=annotators
            )
        for sentence in written.left_out:
            notice(sentence, "warning")
        name = transfer.file_stem(dataset) + WRITE_FORMATS[format].extension
        st.download_button(
            _("Download"), written.data, name, key="download", icon=":material/download:", on_click="ignore"
        )
    st.divider()
    st.download_button(
        _("Download the label log"),
        lambda: apart(dataset, transfer.export_log, "csv"),
        f"{transfer.file_stem(dataset)}-labels.csv",
        icon=":material/history:",
        on_click="ignore",
        help=_("Every label ever given or undone: who, when, and what the model suggested."),
    )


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
                result = transfer.import_readings(context.dataset.store, name, transfer.fetch(corpus))
            finish_import(name, result)


def delete_tab(context: Context) -> None:
    dataset, size = context.dataset, counts(context.dataset)

    def delete() -> None:
        if st.session_state[key].strip() != dataset.name:
            raise InputError(_("That is not the dataset's name, so nothing was deleted."))
        delete_dataset(dataset)
        notice_next(_("The dataset “{name}” is deleted.", name=dataset.name))
        st.query_params.clear()

    warning = _(
        "This deletes “{name}” for good: {dialogues:,} dialogues, {labelled:,} labels with their history, and "
        "every run. To keep a copy, run `gisnn backup` first.",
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
    context.dataset.store.require("admin")
    titles = {"import": _("Import"), "export": _("Export"), "corpora": _("Public corpora"), "delete": _("Delete")}
    tab = address.switch("tab", _("Section"), titles)
    {"import": import_tab, "export": export_tab, "corpora": corpora_tab, "delete": delete_tab}[tab](context)


main()
