"""Draws the ways to add a model that was not trained in this dataset. None of them runs or calls anything."""

from dataclasses import dataclass, field
from functools import partial
from pathlib import PurePath
from secrets import token_hex
from typing import Any

import streamlit as st

from db.data.datasets import Dataset, all_datasets
from db.models import runs
from db.models.runs import Run
from drawing.language import _, translated
from gisnn.errors import InputError
from gisnn.formats import NO_COLUMN, FileError, Reading
from gisnn.outside.files import Columns, Predicted, read_predictions
from pages.views import address
from pages.views.data.upload import control_titles, guessable, with_controls
from pages.views.markup import choice_key, notice, notice_next, once_button
from pages.views.models.uploads import file_drop
from pages.views.session import Context
from workflows import jobs
from workflows.models import runs as models
from workflows.outside import files
from workflows.outside.matching import NUMBERINGS, unmatched_sentences

_OF_PREDICTIONS = (".csv", ".tsv", ".txt", ".xlsx", ".xls", ".parquet", ".json", ".jsonl", ".ndjson", ".gz")
_WAITING = "waiting-predictions"
_COLUMNS = ("id", "turn", "predicted", "confidence")


@dataclass
class _Upload:
    """An _Upload is a file of predictions that waits to be added, with what was last worked out of it."""

    data: bytes
    name: str
    dataset_id: int
    key: str = field(default_factory=token_hex)
    read: dict[Columns, Predicted | FileError] = field(default_factory=dict)
    matched: dict[tuple, files.Answers] = field(default_factory=dict)


def model_import(context: Context) -> None:
    dataset = context.dataset
    st.subheader(_("Add a model"), anchor=False)
    if (upload := st.session_state.get(_WAITING)) and upload.dataset_id == dataset.id:
        _predictions_form(dataset, upload)
        return
    said = _(
        "Your own model's predictions, as a table or JSON Lines with id, turn and predicted; or a model file from "
        "another workspace. A function, a URL or a Hugging Face classifier is added with the command “gisnn model add”."
    )
    notice(said, "quiet")
    file_drop(_("Add a model"), partial(_dropped, dataset), name="model-file")


def _dropped(dataset: Dataset, data: bytes, file_name: str) -> None:
    _require_there(dataset)
    if PurePath(file_name).suffix.lower() in _OF_PREDICTIONS:
        st.session_state[_WAITING] = _Upload(data, file_name, dataset.id)
        return
    run = runs.chosen_run(dataset, models.import_model(dataset.store, dataset.name, data, file_name))
    jobs.start(dataset, "guard", run=run.id)
    address.put("run", run.id)
    if run.active:
        notice_next(_("The model is now run {run}, and active.", run=run.id))
    else:
        said = _(
            "The model is now run {run}. It lacks some of this dataset's intents, so it is not active.", run=run.id
        )
        notice_next(said, "warning")


def _require_there(dataset: Dataset) -> None:
    if dataset.id not in [one.id for one in all_datasets(dataset.store)]:  # An import would make it anew.
        raise InputError("The dataset “{name}” has been deleted.", name=dataset.name)


def _predictions_form(dataset: Dataset, upload: _Upload) -> None:
    """Shows how the file was read and which rows have a sample, before anything is written."""
    said = st.container()
    found = _read(upload)
    with st.expander(_("How it is read"), expanded=isinstance(found, FileError)):
        _choices(found.reading, upload.key)
    skip_bad = bool(found.reading.problems) and st.checkbox(_("Take the good records only"), key=f"{upload.key}-skip")
    with said:
        answers = _matched(dataset, upload, found, skip_bad=skip_bad)
    known = {run.id: run for run in files.file_runs(dataset)}
    titles = {0: _("A new run")} | {id: _("Run {run}, {name}", run=id, name=run.model) for id, run in known.items()}
    to = st.selectbox(_("Add to"), titles, 0, titles.__getitem__, key=choice_key(f"{upload.key}-to")) if known else 0
    name = "" if to else st.text_input(_("Name of the run"), upload.name.partition(".")[0], key=f"{upload.key}-name")
    with st.container(horizontal=True):
        add = partial(_add, dataset, upload, found, known.get(to), name, skip_bad)
        once_button(_("Add the predictions"), add, key=f"add-{upload.key}", type="primary", disabled=not answers)
        st.button(_("Cancel"), on_click=st.session_state.pop, args=(_WAITING, None), key=f"cancel-{upload.key}")


def _read(upload: _Upload) -> Predicted | FileError:
    names = {use: f"{use}_column" for use in _COLUMNS} | {"sheet": "sheet", "encoding": "encoding"}
    given = Columns(**{use: st.session_state.get(f"{upload.key}-{name}") or None for use, name in names.items()})
    if given not in upload.read:
        upload.matched = {}
        try:
            upload.read = {given: read_predictions(upload.data, upload.name, given)}
        except FileError as error:
            upload.read = {given: error}
    return upload.read[given]


def _choices(reading: Reading, key: str) -> None:
    labels, columns = control_titles(), {name: name for name in reading.columns} | {NO_COLUMN: _("(no such column)")}
    for place, use in zip([*st.columns(2), *st.columns(2)], _COLUMNS, strict=True):
        with place:
            guessable(labels[f"{use}_column"], f"{key}-{use}_column", columns, reading.mapping.get(f"{use}_column"))
    guessable(_("Turns count"), f"{key}-turns", {name: translated(how) for name, how in NUMBERINGS.items()}, None)
    st.text_input(labels["encoding"], key=f"{key}-encoding", placeholder=reading.encoding)
    if len(reading.sheets) > 1:
        guessable(labels["sheet"], f"{key}-sheet", {name: name for name in reading.sheets}, None)


def _answers(dataset: Dataset, upload: _Upload, found: Predicted | FileError, skip_bad: bool) -> files.Answers:
    """Matches the rows again whenever the workspace has changed."""
    if isinstance(found, FileError):
        raise InputError(found.message)
    how: dict[str, Any] = {"numbering": st.session_state.get(f"{upload.key}-turns"), "skip_bad": skip_bad}
    if (state := (dataset.store.revision(), *how.values())) not in upload.matched:
        upload.matched = {state: files.from_file(dataset, found, **how)}
    return upload.matched[state]


def _matched(dataset: Dataset, upload: _Upload, found: Predicted | FileError, *, skip_bad: bool) -> bool:
    try:
        answers = _answers(dataset, upload, found, skip_bad)
    except InputError as error:
        notice(with_controls(error.message), "error")
        return False
    file = answers.file
    sizes = {"name": file.name, "rows": file.rows, "matched": file.matched}
    notice(_("{name} · predictions: {rows:,} · for a sample: {matched:,}", **sizes))
    if remarks := [*unmatched_sentences(file), *answers.notes]:
        notice("\n".join(map(with_controls, remarks)), "warning")
    return True


def _add(
    dataset: Dataset, upload: _Upload, found: Predicted | FileError, to: Run | None, name: str, skip: bool
) -> None:
    _require_there(dataset)
    answers, name = _answers(dataset, upload, found, skip), st.session_state.get(f"{upload.key}-name", name)
    added = files.extend_run(dataset, to, answers) if to else files.add_run(dataset, name, answers)
    st.session_state.pop(_WAITING, None)
    address.put("run", added.run.id)
    hint = [] if added.run.active else [_("Make it active to see it on the other pages.")]
    notice_next(" ".join([translated(added.summary()), *hint]))
