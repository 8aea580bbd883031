"""Lists the formats, tells which one a file has, and passes the work to its reader or writer."""

import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path, PurePath
from typing import Any

from gisnn.bulk import without_gc
from gisnn.dialogue import Dialogue
from gisnn.errors import InputError
from gisnn.formats import limits, native
from gisnn.formats.reading import Format, Problem, Reading, ReadOptions, format_named
from gisnn.formats.source import Source
from gisnn.formats.tables import delimited, excel, flat, flat_export
from gisnn.formats.tools import detection, registry
from gisnn.formats.values import shown
from gisnn.formats.writing import Written
from gisnn.messages import Message

READ_FORMATS = {
    "native": Format(Message("Native JSON Lines"), ".jsonl"),
    "csv": Format(Message("CSV or TSV"), ".csv"),
    "excel": Format("Excel", ".xlsx"),
    "records": Format(Message("Flat JSON records"), ".json"),
    **registry.READ_FORMATS,
}
# Of the formats that share an extension, the first is the one that the extension means.
WRITE_FORMATS = {
    "native": Format(Message("Native JSON Lines"), ".jsonl"),
    "csv": Format("CSV", ".csv"),
    "excel": Format("Excel", ".xlsx"),
    **registry.WRITE_FORMATS,
}
_ROW_WRITERS = {"csv": delimited.write_rows, "excel": excel.write_rows}
_WRITERS: dict[str, Callable[[list[Dialogue]], Written]] = {"native": native.write, **registry.WRITERS}

_READ_AS = {"tsv": "csv", **registry.READ_AS}
_GUESS = ReadOptions()
_HEAD_CHARACTERS = 5_000
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"


def read_file(path: str | Path, options: ReadOptions = _GUESS) -> Reading:
    try:
        with Path(path).open("rb") as file:
            data = file.read(limits.FILE_BYTES + 1)
    except OSError as error:
        raise InputError("{path}: {cause}. Check the path.", path=path, cause=error.strerror) from None
    return read(data, str(path), options)


@without_gc()
def read(data: bytes, name: str, options: ReadOptions = _GUESS) -> Reading:
    """Reads the dialogues in a file. A bad record becomes a problem; a fault of the whole file raises."""
    source = Source(data, name, options)
    _check(source)
    given = _READ_AS.get(options.format or "", options.format)
    format = format_named(given, READ_FORMATS) if given else _detect(source)
    if format and format in _TABLE_READERS:
        source.reading.format = format
        _TABLE_READERS[format](source)
    else:
        registry.read(source, format)
    return source.finish()


def format_of(path: str | PurePath) -> str:
    """Gives the format in which to write a file of this name."""
    suffix = PurePath(path).suffix.lower().replace(".yaml", ".yml")
    for name, format in WRITE_FORMATS.items():
        if format.extension == suffix:
            return name
    known = ", ".join(dict.fromkeys(format.extension for format in WRITE_FORMATS.values()))
    cause = Message("the name shows no format. End it in one of {extensions}, or give --format.", extensions=known)
    raise InputError(Problem(str(path), cause).message)


def write(dialogues: Iterable[Dialogue], format: str) -> Written:
    format = format_named(format, WRITE_FORMATS)
    if format in _ROW_WRITERS:
        return flat_export.write(list(dialogues), _ROW_WRITERS[format])
    return _WRITERS[format](list(dialogues))


def write_table(header: Sequence[str], rows: Iterable[Sequence[Any]], format: str) -> bytes:
    """Writes any table as CSV or Excel, in which no text can run as a formula."""
    return flat_export.write_cells(header, rows, _ROW_WRITERS[format_named(format, _ROW_WRITERS)])


def _check(source: Source) -> None:
    options = source.options
    if len(source.data) > limits.FILE_BYTES:
        most = limits.FILE_BYTES // limits.MEGABYTE
        raise source.error("it is larger than the limit of {most} MB. Split it.", most=most)
    if not source.data:
        raise source.error("it is empty.")
    if source.data.startswith(_OLD_EXCEL):
        raise source.error("it is an .xls file or has a password. Save it as .xlsx without one, or as CSV.")
    if options.date_order not in (None, "dmy", "mdy"):
        raise source.error("{--date-order} {order} must be dmy or mdy.", order=shown(options.date_order))
    if options.header_row is not None and options.header_row < 0:
        raise source.error("{--header-row} counts from 1, and 0 means that there is no header.")
    if options.delimiter and not re.fullmatch(r'tab|\\t|[^"\r\n ]', options.delimiter):
        raise source.error("{--delimiter} {given} must be one character, or tab.", given=shown(options.delimiter))


def _detect(source: Source) -> str | None:
    """Gives the format, or None for JSON, which its records tell apart."""
    if source.data.startswith(detection.ZIP):
        return "excel" if excel.is_workbook(source) else detection.archive_format(source) or "doccano"
    head = source.text[:_HEAD_CHARACTERS]
    if source.suffix in (".json", ".jsonl", ".ndjson") or detection.JSON_START.match(head):
        return None
    if format := detection.text_format(source, head):
        return format
    if delimited.has_header(source):
        return "csv"
    options = source.options
    has_table_options = options.text_column or options.delimiter or options.header_row is not None
    if source.suffix in (".csv", ".tsv") or has_table_options or delimited.has_columns(source):
        return "csv"
    if source.suffix not in (".txt", ".text", ""):
        raise source.error("its format is not known. Give {--format}: {formats}.", formats=", ".join(READ_FORMATS))
    return "text"


_TABLE_READERS: dict[str, Callable[[Source], None]] = {
    "csv": lambda source: flat.read(source, *delimited.load(source)),
    "excel": lambda source: flat.read(source, *excel.load(source)),
}
