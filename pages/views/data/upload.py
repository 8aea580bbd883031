"""Shows an uploaded file before it is imported: how it was read, the choices that change that, and a preview."""

from dataclasses import fields
from itertools import islice
from typing import Any

import pandas as pd
import streamlit as st
from streamlit.typing import UploadedFile

from drawing.language import _, translated
from gisnn import formats
from gisnn.dialogue import Turn
from gisnn.errors import InputError
from gisnn.formats import NO_COLUMN, READ_FORMATS, FileError, Option, Reading, ReadOptions
from gisnn.formats.audio.keys import alternatives, clip_path
from gisnn.formats.audio.paths import suffix_of
from gisnn.formats.spans import in_words
from pages.views.markup import choice_key, notice

_PREVIEW_TURNS, _PROBLEMS_SHOWN = 200, 8
_OF_AUDIO = ("audio_column", "nbest_column")  # These stand among the further options, since few files have them.


def preview(file: UploadedFile) -> Reading | None:
    """Shows how the file was read, and gives the reading, or None while the file cannot be read at all."""
    prefix = f"read-{file.file_id}-"
    chosen = {field.name: st.session_state.get(prefix + field.name) for field in fields(ReadOptions)}
    reading, fault = _read(file, file.file_id, {name: one for name, one in chosen.items() if one not in (None, "")})
    if reading.clips and not reading.format and not fault:
        count = sum(1 for name in reading.clips.names if suffix_of(name))
        notice(_("{name} · clips: {count:,}", name=file.name, count=count))
        for note in reading.notes:
            notice(with_controls(note), "warning")
        return reading
    turns = [turn for dialogue in reading.dialogues for turn in dialogue.turns]
    if fault:
        notice(with_controls(fault), "error")
    else:
        summary = _(
            "{name} · {format} · dialogues: {dialogues:,} · turns: {turns:,} · labelled: {labelled:,}",
            name=file.name,
            format=translated(READ_FORMATS[reading.format].title),
            dialogues=len(reading.dialogues),
            turns=len(turns),
            labelled=sum(turn.intent is not None for turn in turns),
        )
        notice(summary)
    if reading.columns:
        _column_choices(reading, prefix)
    with st.expander(_("More options"), expanded=bool(fault)):
        _other_choices(reading, prefix)
    for note in reading.notes:
        notice(with_controls(note), "warning")
    if reading.problems:
        heading = _("Bad records: {count:,}", count=len(reading.problems))
        notice(
            "\n".join([heading, *(with_controls(one.message) for one in reading.problems[:_PROBLEMS_SHOWN])]), "error"
        )
    if fault:
        return None
    rows = (
        (dialogue.id or str(number), turn.speaker, turn.text, turn.intent or "", dialogue.split or "", *_extras(turn))
        for number, dialogue in enumerate(reading.dialogues, 1)
        for turn in dialogue.turns
    )
    header = [_("Dialogue"), _("Speaker"), _("Text"), _("Intent"), _("Split")]
    extras = [_("Spans"), _("Clip"), _("Alternatives")]
    shown = pd.DataFrame(islice(rows, _PREVIEW_TURNS), columns=[*header, *extras])
    used = [any(turn.spans for turn in turns), *(shown[title].any() for title in extras[1:])]
    shown = shown.drop(columns=[title for title, is_used in zip(extras, used, strict=True) if not is_used])
    st.dataframe(shown, hide_index=True, height=250 if len(shown) > 6 else "content")
    return reading


def _extras(turn: Turn) -> tuple[str, str, str]:
    return in_words(turn), clip_path(turn.meta) or "", " | ".join(alternatives(turn.meta))


def with_controls(message: str) -> str:
    """Translates a message from the readers or the importer, and names this page's controls in place of its flags."""
    return translated(message, _as_control)


def _as_control(value: Any) -> Any:
    if not isinstance(value, Option):
        return value
    name, _space, choice = value.removeprefix("--").replace("-", "_").partition(" ")
    titles = control_titles() | {"treat_as": _("What should be done?"), "skip_bad": _("Take the good records only")}
    choices = {NO_COLUMN: _("(no such column)"), "dmy": _("Day first"), "mdy": _("Month first")}
    choices |= {"text": translated(READ_FORMATS["text"].title), "new": _("They are other dialogues: add them")}
    return f"“{titles[name]}: {choices[choice]}”" if choice else f"“{titles[name]}”"


def control_titles() -> dict[str, str]:
    """Gives the title of the control for each field of `ReadOptions`, and for each column of predictions."""
    return {
        "text_column": _("Text column"),
        "intent_column": _("Intent column"),
        "dialogue_column": _("Dialogue column"),
        "speaker_column": _("Speaker column"),
        "turn_column": _("Turn number column"),
        "time_column": _("Time column"),
        "split_column": _("Split column"),
        "target_column": _("Target column"),
        "annotator_column": _("Annotator column"),
        "audio_column": _("Audio column"),
        "nbest_column": _("Alternatives column"),
        "for_import": _("For the turns of"),
        "id_column": _("Dialogue column"),
        "predicted_column": _("Prediction column"),
        "confidence_column": _("Confidence column"),
        "format": _("Format"),
        "encoding": _("Encoding"),
        "sheet": _("Sheet"),
        "member": _("File in the archive"),
        "header_row": _("Header row"),
        "delimiter": _("Delimiter"),
        "date_order": _("Date order"),
        "wide_columns": _("Wide columns"),
        "user_speakers": _("User speakers"),
        "null_labels": _("Null labels"),
        "literal_labels": _("Literal labels"),
        "literal_quotes": _("Literal quotes"),
        "fill_down": _("Fill down"),
    }


@st.cache_resource(scope="session", max_entries=8, ttl=600, show_spinner=False)
def _read(_file: UploadedFile, file_id: str, options: dict[str, Any]) -> tuple[Reading, str | None]:
    try:
        return formats.read(_file.getvalue(), _file.name, ReadOptions(**options), clips_alone=True), None
    except FileError as error:
        return error.reading, error.message
    except InputError as error:
        return Reading(_file.name), error.message


def guessable(label: str, key: str, titles: dict[str, str], guess: str | None) -> None:
    placeholder = _("{value} (guessed)", value=titles.get(guess, guess)) if guess else _("not set")
    st.selectbox(label, titles, None, titles.__getitem__, key=choice_key(key), placeholder=placeholder)


def _column_choices(reading: Reading, prefix: str) -> None:
    own = [field.name for field in fields(ReadOptions) if field.name.endswith("_column")]
    purposes = [option for option in control_titles() if option in own and option not in _OF_AUDIO]
    for column, purpose in zip([*st.columns(5), *st.columns(5)], purposes, strict=False):
        with column:
            _column_choice(reading, prefix, purpose)


def _column_choice(reading: Reading, prefix: str, purpose: str) -> None:
    titles = {name: name for name in reading.columns} | {NO_COLUMN: _("(no such column)")}
    guessable(control_titles()[purpose], prefix + purpose, titles, reading.mapping.get(purpose))


def _other_choices(reading: Reading, prefix: str) -> None:
    for column, purpose in zip(st.columns(3) if reading.columns else (), _OF_AUDIO, strict=False):
        with column:
            _column_choice(reading, prefix, purpose)
    first, second, third = st.columns(3)
    titles = control_titles()
    with first:
        guessable(
            titles["format"],
            f"{prefix}format",
            {name: translated(one.title) for name, one in READ_FORMATS.items()},
            reading.format,
        )
        st.text_input(titles["encoding"], key=f"{prefix}encoding", placeholder=reading.encoding)
        guessable(titles["sheet"], f"{prefix}sheet", {name: name for name in reading.sheets}, None)
        if reading.members:
            guessable(titles["member"], f"{prefix}member", {name: name for name in reading.members}, None)
    with second:
        st.number_input(
            titles["header_row"], 0, value=None, key=f"{prefix}header_row", help=_("0 if there is no header.")
        )
        st.text_input(titles["delimiter"], key=f"{prefix}delimiter")
        guessable(titles["date_order"], f"{prefix}date_order", {"dmy": _("Day first"), "mdy": _("Month first")}, None)
        st.text_input(
            titles["null_labels"],
            key=f"{prefix}null_labels",
            help=_("Further labels that mean no label, separated by commas."),
        )
    with third:
        st.text_input(
            titles["wide_columns"],
            key=f"{prefix}wide_columns",
            placeholder=reading.mapping.get("wide_columns"),
            help=_("The turn columns of a wide table, oldest first, separated by commas."),
        )
        st.text_input(
            titles["user_speakers"],
            key=f"{prefix}user_speakers",
            help=_("The speakers who are the user, separated by commas."),
        )
        st.checkbox(
            titles["literal_quotes"],
            key=f"{prefix}literal_quotes",
            help=_("Quotation marks are part of the text."),
        )
        st.checkbox(
            titles["literal_labels"],
            key=f"{prefix}literal_labels",
            help=_("Every label is an intent's name, even NULL, -1 or a#b."),
        )
        st.checkbox(
            titles["fill_down"],
            key=f"{prefix}fill_down",
            help=_("A row without a dialogue id continues the dialogue above it."),
        )
