"""Imports files on the Data page, after showing what they would change and asking what they leave open."""

from functools import partial
from pathlib import PurePath
from typing import Any

import pandas as pd
import streamlit as st

from db.data.clips import clip_counts
from db.data.datasets import Dataset, all_datasets, dataset_named
from db.data.imports import Import, all_imports
from db.models.runs import Run
from db.workspace.store import Store
from drawing.language import _, pgettext, translated
from drawing.templating import render
from drawing.terms import split_titles
from gisnn.errors import InputError
from gisnn.formats import READ_FORMATS, Reading
from pages.views import address, session
from pages.views.data import upload
from pages.views.explore import filters
from pages.views.markup import choice_key, notice, notice_next, once_button, picker, reporting
from pages.views.session import Context, browser_zone
from workflows.data import transfer
from workflows.data.editing import Doubt, Imported, Undone, undo_imports
from workflows.news.showing import later_batches
from workflows.outside import files as outside
from workflows.outside.remarks import all_remarks

_PAGE = 15


def import_tab(context: Context) -> None:
    label = _("CSV, Excel, Parquet, JSON, plain text or another tool's export, also as .zip or .gz; clips as .zip")
    known = " · ".join(translated(format.title) for format in READ_FORMATS.values())
    key = f"upload-{st.session_state.get('uploads', 0)}"
    files = st.file_uploader(label, accept_multiple_files=True, key=key, help=known)
    if not files:
        notice(_("You see how each file was read, and what it would change, before anything is written."), "quiet")
        _past_imports(context)
        return
    previews = []
    for file in files:
        with st.container(border=True):
            previews.append(upload.preview(file))
    readings = [reading for reading in previews if reading]
    refused = sum(len(reading.problems) for reading in readings)
    names = list(dict.fromkeys([*session.own_datasets(context), PurePath(files[0].name).stem.strip() or "default"]))
    only_clips = len(readings) == len(files) and not any(reading.format for reading in readings)
    store = context.dataset.store
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.selectbox(
            _("Into the dataset"), names, accept_new_options=True, help=_("Type a name to start a new one.")
        )
        options = _whose_clips(store, str(name)) if only_clips else _split()
        skip_bad = bool(refused) and st.checkbox(_("Take the good records only"))
    with st.container():  # always there, so that the button keeps its place
        plan = _plan(store, str(name), readings, options) if len(readings) == len(files) else None
        column = outside.logged_column(readings)
        run, last = outside.before_import(store, str(name), column)
        run_name = _logged_answers(column, run) if plan and column else None
    ready = plan is not None and not plan.doubt and (skip_bad or not refused) and (plan.audio.added or not only_clips)
    if st.button(_("Import"), type="primary", disabled=not ready, key="import") and plan and ready:
        with st.spinner(_("Importing")):
            result = transfer.import_readings(store, str(name), readings, agreed=plan.undone, **options)
            with reporting():
                dataset = dataset_named(store, str(name))
                _report_logged(dataset, outside.after_import(dataset, column, run_name, run, last))
        finish_import(str(name), result, refused)


def _split() -> dict[str, Any]:
    titles = split_titles()
    split = st.selectbox(_("Split"), titles, None, titles.__getitem__, placeholder=_("The file's own, or 7:1:2"))
    return {"split": split, "skip_bad": True}


def _whose_clips(store: Store, name: str) -> dict[str, Any]:
    """Asks which import's turns the clips are for, since each week's log may use the same paths."""
    known = [one for dataset in all_datasets(store) if dataset.name == name for one in all_imports(dataset)]
    titles = {one.id: f"{one.id} · {one.file or _('Earlier imports')}" for one in known[::-1]}
    label = upload.control_titles()["for_import"]
    return {"for_import": st.selectbox(label, titles, None, titles.__getitem__, placeholder=_("Any import"))}


def _logged_answers(column: str, run: Run | None) -> str | None:
    """Offers to make a run of a model's answers in the files, and gives the name that it is to have."""
    if run:
        said = _("The answers in “{column}” go to run {run}, {name}.", column=column, run=run.id, name=run.model)
        notice(" ".join([said, _("If another model gave them, give it another name.")]))
    else:
        notice(_("The column “{column}” looks like your own model's answers.", column=column))
    key, first = f"logged-{run and run.id}", run.model if run else "production"
    with st.container(horizontal=True, vertical_alignment="center"):
        if not st.checkbox(_("Add them as a run, named"), bool(run), key=key):
            return None
        return st.text_input(_("Name of the run"), first, key=f"{key}-name", label_visibility="collapsed", width=220)


def _report_logged(dataset: Dataset, added: outside.Added | None) -> None:
    if added and (added.answers or added.notes):
        said = [added.summary(), *added.notes, *all_remarks(dataset, added.run)]
        notice_next("\n".join(map(translated, said)), "warning" if said[1:] else "success")


def finish_import(name: str, result: Imported, refused: int = 0) -> None:
    said = [translated(result.summary()), *map(upload.with_controls, [*result.remarks(), *result.warnings()])]
    if refused:
        said.append(_("Bad records left out: {count:,}.", count=refused))
    notice_next("\n".join([_("Imported."), *said, *_backup_sentence(result.undone)]))
    st.session_state["uploads"] = st.session_state.get("uploads", 0) + 1  # a new uploader, and so an empty one
    st.session_state.pop("import-plans", None)
    session.choose_dataset(name)
    st.rerun()


def _plan(store: Store, name: str, readings: list[Reading], options: dict[str, Any]) -> Imported | None:
    """Shows what would change, after asking what the files leave in doubt. The answers are added to `options`."""
    try:
        plan = _dry_run(store, name, readings, options)
        while plan.doubt and (answer := _answer(plan.doubt, options)):
            options |= answer
            plan = _dry_run(store, name, readings, options)
    except InputError as error:
        notice(upload.with_controls(error.message), "error")
        return None
    if plan.doubt:
        return plan
    if plan.undone:
        notice(
            "\n".join([_("The earlier import is undone first."), *map(translated, plan.undone.sentences())]), "warning"
        )
    notice("\n".join([translated(plan.summary()), *map(upload.with_controls, plan.remarks())]))
    for sentence in plan.warnings():
        notice(translated(sentence), "warning")
    if unshown := plan.audio.unshown():
        causes = {cause: translated(cause) for cause in {cause for _path, cause in unshown}}
        with st.expander(_("All the clips that are lacking")):
            rows = [(path, causes[cause]) for path, cause in unshown]
            st.dataframe(pd.DataFrame(rows, columns=[_("Clip"), _("Why it is lacking")]), hide_index=True)
    return plan


def _dry_run(store: Store, name: str, readings: list[Reading], options: dict[str, Any]) -> Imported:
    """Gives the plan, and keeps it so that the click on Import agrees to what was on screen and to nothing else."""
    held, plans = st.session_state.get("import-plans", ([], {}))
    if list(map(id, held)) != list(map(id, readings)):  # while one is held, no other reading can have its id
        st.session_state["import-plans"] = (readings, plans := {})
    key = repr((name, options))
    revision, plan = plans.get(key, (None, None))
    if plan is None or (revision != store.revision() and not st.session_state.get("import")):
        revision = store.revision()
        plan = transfer.import_readings(store, name, readings, dry_run=True, **options)
        plans[key] = (revision, plan)
    return plan


def _answer(doubt: Doubt, given: dict[str, Any]) -> dict[str, Any] | None:
    notice(translated(doubt.question), "warning")
    titles = {"replace": _("Replace the earlier import with this file")} if doubt.replaceable else {}
    if not given.get("treat_as"):
        meanings = {
            "continued": _("They are further turns of the stored dialogues"),
            "revised": _("They are the stored ones, corrected"),
            "new": _("They are other dialogues: add them"),
        }
        titles |= {name: meanings[name] for name in doubt.answers}
    key = choice_key(f"answer-{doubt.question}")
    chosen = st.radio(_("What should be done?"), titles, None, titles.__getitem__, key=key)
    if chosen == "replace":
        return {"replacing": (*given.get("replacing", ()), *(one.id for one in doubt.replaceable))}
    return {"treat_as": chosen} if chosen else None


def _past_imports(context: Context) -> None:
    if not (known := all_imports(context.dataset)[::-1]):
        return
    st.subheader(_("Imports"), anchor=False)
    chosen = next((one for one in known if one.id == address.number("import")), known[0])
    offset, zone = filters.page_offset(len(known), _PAGE), browser_zone()
    clips = clip_counts(context.dataset.store, [one.id for one in known])
    table = render("imports", imports=known[offset : offset + _PAGE], clips=clips, open=chosen.id, zone=zone)
    picker(table, partial(address.put, "import"), key="imports")
    with st.container(horizontal=True, vertical_alignment="center"):
        if chosen.turns:
            session.link("explore", _("Explore import {id}", id=chosen.id), **{"import": str(chosen.id)})
        if any(chosen.id in one.ids for one in later_batches(context.dataset)):
            session.link("overview", _("What was new in import {id}", id=chosen.id), news=str(chosen.id))
        if st.button(_("Undo import {id}…", id=chosen.id), icon=":material/undo:", key=f"ask-undo-{chosen.id}"):
            st.session_state["undoing"] = undo_imports(context.dataset, [chosen.id], dry_run=True)
        filters.pager(len(known), _PAGE)
    if (asked := st.session_state.get("undoing")) and asked.imports == [chosen]:
        _confirm_undo(context.dataset, chosen, asked)
    else:
        st.session_state.pop("undoing", None)


def _confirm_undo(dataset: Dataset, chosen: Import, agreed: Undone) -> None:
    def undo() -> None:
        st.session_state.pop("undoing", None)
        undone = undo_imports(dataset, [chosen.id], agreed=agreed)
        notice_next("\n".join([_("Import {id} is undone.", id=chosen.id), *_backup_sentence(undone)]))

    question = _("Undo import {id}, “{file}”?", id=chosen.id, file=chosen.file or _("Earlier imports"))
    notice("\n".join([question, *map(translated, agreed.sentences())]), "warning")
    with st.container(horizontal=True):
        once_button(_("Undo it"), undo, key=f"undo-import-{chosen.id}", type="primary")
        st.button(pgettext("import", "Keep it"), on_click=st.session_state.pop, args=("undoing", None))


def _backup_sentence(undone: Undone | None) -> list[str]:
    return (
        [_("The workspace as it was is kept in {path}.", path=str(undone.backup))] if undone and undone.backup else []
    )
