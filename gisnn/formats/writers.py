"""Hand dialogues to the writer of a format."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import PurePath
from typing import Any

from gisnn.dialogue import Dialogue
from gisnn.errors import InputError
from gisnn.formats import native
from gisnn.formats.reading import Format, format_named
from gisnn.formats.tables import delimited, excel, flat_export
from gisnn.formats.tools import annotation_tools, label_studio, rasa
from gisnn.formats.writing import Written
from gisnn.messages import Message

# Of the formats that share an extension, the first is the one that the extension means.
WRITE_FORMATS = {
    "native": Format(Message("Native JSON Lines"), ".jsonl"),
    "csv": Format("CSV", ".csv"),
    "excel": Format("Excel", ".xlsx"),
    "label-studio": Format(Message("Label Studio JSON"), ".json"),
    "doccano": Format(Message("doccano JSONL"), ".jsonl"),
    "rasa": Format(Message("Rasa NLU data"), ".yml"),
    "rasa-stories": Format(Message("Rasa test stories"), ".yml"),
}
_ROW_WRITERS = {"csv": delimited.write_rows, "excel": excel.write_rows}
_WRITERS: dict[str, Callable[[list[Dialogue]], Written]] = {
    "native": native.write,
    "label-studio": label_studio.write,
    "doccano": annotation_tools.write_doccano,
    "rasa": rasa.write_nlu,
    "rasa-stories": rasa.write_stories,
}


def format_of(path: str | PurePath) -> str:
    """The format in which to write a file of this name."""
    suffix = PurePath(path).suffix.lower().replace(".yaml", ".yml")
    for name, format in WRITE_FORMATS.items():
        if format.extension == suffix:
            return name
    extensions = ", ".join(dict.fromkeys(format.extension for format in WRITE_FORMATS.values()))
    raise InputError(
        "{path}: the name shows no format. End it in one of {extensions}, or give --format.",
        path=path,
        extensions=extensions,
    )


def write(dialogues: Iterable[Dialogue], format: str) -> Written:
    format = format_named(format, WRITE_FORMATS)
    if format in _ROW_WRITERS:
        return flat_export.write(list(dialogues), _ROW_WRITERS[format])
    return _WRITERS[format](list(dialogues))


def write_table(header: Sequence[str], rows: Iterable[Sequence[Any]], format: str) -> bytes:
    """Any table as CSV or Excel, in which no text can run as a formula."""
    return flat_export.write_cells(header, rows, _ROW_WRITERS[format_named(format, _ROW_WRITERS)])
