"""Lists the formats, tells which one a file has, and passes the work to its reader or writer."""

import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path, PurePath
from typing import TYPE_CHECKING, Any

from gisnn.bulk import without_gc
from gisnn.dialogue import Dialogue
from gisnn.errors import InputError
from gisnn.formats import archives, limits, native, other_kinds
from gisnn.formats.audio.holders import Folder, Holder
from gisnn.formats.audio.paths import suffix_of
from gisnn.formats.reading import Format, Problem, Reading, ReadOptions, format_named
from gisnn.formats.source import Source
from gisnn.formats.tables import delimited, excel, flat, flat_export
from gisnn.formats.tools import detection, registry
from gisnn.formats.values import shown
from gisnn.formats.writing import Written
from gisnn.messages import Message

if TYPE_CHECKING:
    from pandas import DataFrame

READ_FORMATS = {
    "native": Format(Message("Native JSON Lines"), ".jsonl"),
    "csv": Format(Message("CSV or TSV"), ".csv"),
    "excel": Format("Excel", ".xlsx"),
    "parquet": Format("Parquet", ".parquet"),
    "records": Format(Message("Flat JSON records"), ".json"),
    **registry.READ_FORMATS,
}
# Of the formats that share an extension, the first is the one that the extension means.
WRITE_FORMATS = {
    "native": Format(Message("Native JSON Lines"), ".jsonl"),
    "csv": Format("CSV", ".csv"),
    "excel": Format("Excel", ".xlsx"),
    "parquet": Format("Parquet", ".parquet"),
    **registry.WRITE_FORMATS,
}
_ROW_WRITERS = {"csv": delimited.write_rows, "excel": excel.write_rows}
_WRITERS: dict[str, Callable[[list[Dialogue]], Written]] = {"native": native.write, **registry.WRITERS}

_READ_AS = {"tsv": "csv", **registry.READ_AS}
_GUESS = ReadOptions()
_HEAD_CHARACTERS = 5_000
_PARQUET = b"PAR1"


def read_file(path: str | Path, options: ReadOptions = _GUESS, *, clips_alone: bool = False) -> Reading:
    return _read(_opened(Path(path), str(path), options), clips_alone=clips_alone)


def read(data: bytes, name: str, options: ReadOptions = _GUESS, *, clips_alone: bool = False) -> Reading:
    """Reads the dialogues in a file. A bad record becomes a problem; a fault of the whole file raises.

    With `clips_alone`, a zip archive of clips without a log gives a reading that has only its `clips`.
    """
    return _read(Source(data, name, options), clips_alone=clips_alone)


def clips_at(path: Path) -> Holder:
    """Opens a folder or a zip archive of clips."""
    if path.is_dir():
        return Folder(path)
    source = _opened(path, str(path), _GUESS)
    if not source.data.startswith(detection.ZIP):
        raise source.error("clips come in a folder or a zip archive, and this is neither.")
    return archives.clips_in(source)


def _opened(path: Path, name: str, options: ReadOptions) -> Source:
    try:
        with path.open("rb") as file:
            if path.stat().st_size > limits.FILE_BYTES and file.peek().startswith(detection.ZIP):
                return Source(detection.ZIP, name, options, path)
            return Source(file.read(limits.FILE_BYTES + 1), name, options)
    except OSError as error:
        raise InputError("{path}: {cause}. Check the path.", path=name, cause=error.strerror) from None


@without_gc()
def _read(source: Source, *, clips_alone: bool) -> Reading:
    is_large = source.file or len(source.data) > limits.FILE_BYTES
    if is_large and not (source.file and any(map(suffix_of, source.listing.namelist())) and _holds_files(source)):
        most = limits.FILE_BYTES // limits.MEGABYTE
        raise source.error("it is larger than the limit of {most} MB. Split it.", most=most)
    _check_options(source)
    if source.data.startswith(archives.GZIP):
        source = archives.gunzipped(source)
    return archives.read_zip(source, _read_one, clips_alone=clips_alone) if _holds_files(source) else _read_one(source)


@without_gc()
def read_frame(frame: "DataFrame", name: str, options: ReadOptions = _GUESS) -> Reading:
    """Reads a pandas DataFrame as `read` does a table. `name` stands for a file's in the messages."""
    from gisnn.formats.tables import parquet

    source = Source(b"", name, options)
    _check_options(source)
    source.reading.format, source.has_rows = "parquet", True
    parquet.read_frame(source, frame)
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
    if format == "parquet":
        from gisnn.formats.tables import parquet

        return parquet.write(list(dialogues))
    if format in _ROW_WRITERS:
        return flat_export.write(list(dialogues), _ROW_WRITERS[format])
    return _WRITERS[format](list(dialogues))


def write_table(header: Sequence[str], rows: Iterable[Sequence[Any]], format: str) -> bytes:
    """Writes any table as CSV or Excel, in which no text can run as a formula."""
    return flat_export.write_cells(header, rows, _ROW_WRITERS[format_named(format, _ROW_WRITERS)])


def _check_options(source: Source) -> None:
    options = source.options
    if options.date_order not in (None, "dmy", "mdy"):
        raise source.error("{--date-order} {order} must be dmy or mdy.", order=shown(options.date_order))
    if options.header_row is not None and options.header_row < 0:
        raise source.error("{--header-row} counts from 1, and 0 means that there is no header.")
    if options.delimiter and not re.fullmatch(r'tab|\\t|[^"\r\n ]', options.delimiter):
        raise source.error("{--delimiter} {given} must be one character, or tab.", given=shown(options.delimiter))


def _given_format(source: Source) -> str | None:
    given = _READ_AS.get(source.options.format or "", source.options.format)
    return format_named(given, READ_FORMATS) if given else None


def _holds_files(source: Source) -> bool:
    """Says whether a file is a zip archive of other files, and not a workbook or one tool's export."""
    if not source.data.startswith(detection.ZIP):
        return False
    other_kinds.refuse_document(source)
    if excel.is_workbook(source) or _given_format(source) in ("doccano", "dialogflow"):
        return False
    return bool(source.options.member or source.options.format) or not detection.archive_format(source)


def _read_one(source: Source) -> Reading:
    data, given = source.data, _given_format(source)
    if not data:
        raise source.error("it is empty.")
    if data.startswith(_PARQUET) and (data.endswith(_PARQUET) or b"\0" in data):
        from gisnn.formats.tables import parquet  # here, since it loads pyarrow

        source.reading.format, source.has_rows = "parquet", True
        parquet.read(source, None if given == "parquet" else given)
        return source.finish()
    if data.startswith(archives.GZIP) or _holds_files(source):
        raise source.error("it is an archive inside an archive. Unpack it first.")
    if not data.startswith((detection.ZIP, excel.OLD_OFFICE)):
        other_kinds.refuse_binary(source)
    format = given or _detect(source)
    if format == "parquet":
        raise source.error("it is not a Parquet file. If it is a Git LFS pointer, download the file that it names.")
    if format in ("csv", "excel"):
        source.reading.format, source.has_rows = format, format == "excel"
        flat.read(source, *(excel if format == "excel" else delimited).load(source))
    else:
        registry.read(source, format)
    return source.finish()


def _detect(source: Source) -> str | None:
    """Gives the format, or None for JSON, which its records tell apart."""
    if source.data.startswith(excel.OLD_OFFICE):
        return "excel"
    if source.data.startswith(detection.ZIP):
        return "excel" if excel.is_workbook(source) else detection.archive_format(source)
    if source.suffix == ".parquet":
        return "parquet"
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
