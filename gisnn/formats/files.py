"""Lists the formats, tells which one a file has, and passes the work to its reader or writer."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path, PurePath
from typing import Any

from gisnn.bulk import without_gc
from gisnn.dialogue import Dialogue
from gisnn.errors import InputError
from gisnn.formats import limits, native
from gisnn.formats.json_records import load_records
from gisnn.formats.reading import Format, Problem, Reading, ReadOptions, format_named
from gisnn.formats.source import Record, Source
from gisnn.formats.tables import delimited, excel, flat, flat_export
from gisnn.formats.tools import annotation_tools, chat, label_studio, line_files, rasa
from gisnn.formats.values import shown
from gisnn.formats.writing import Written
from gisnn.messages import Message

READ_FORMATS = {
    "native": Format(Message("Native JSON Lines"), ".jsonl"),
    "csv": Format(Message("CSV or TSV"), ".csv"),
    "excel": Format("Excel", ".xlsx"),
    "records": Format(Message("Flat JSON records"), ".json"),
    "label-studio": Format(Message("Label Studio JSON"), ".json"),
    "doccano": Format(Message("doccano JSONL, CSV or zip"), ".jsonl"),
    "rasa": Format(Message("Rasa NLU data or test stories"), ".yml"),
    "prodigy": Format(Message("Prodigy JSONL"), ".jsonl"),
    "chat": Format(Message("Chat messages JSONL"), ".jsonl"),
    "ccks2018": Format(Message("CCKS2018 task 2"), ".txt"),
    "nlpcc2018": Format(Message("NLPCC 2018 task 4"), ".txt"),
    "text": Format(Message("Plain text, an utterance a line"), ".txt"),
}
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

_READ_AS = {"tsv": "csv", "rasa-stories": "rasa"}
_GUESS = ReadOptions()
_HEAD_CHARACTERS = 5_000
_RECORDS_POLLED = 100
_JSON_START = re.compile(r'\s*(\{\s*"|\[\s*[{"\]])')
_RASA_KEY = re.compile(r"^(nlu|stories):\s*$", re.MULTILINE)
_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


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
    if format and format in _PLAIN_READERS and not (format == "rasa" and _JSON_START.match(source.text)):
        source.reading.format = format
        _PLAIN_READERS[format](source)
    else:
        records = _load(source, format)
        source.reading.format = format or _detect_records(records)
        _RECORD_READERS[source.reading.format](source, records)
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
    if source.data.startswith(_ZIP):
        return "excel" if excel.is_workbook(source) else "doccano"
    head = source.text[:_HEAD_CHARACTERS]
    if source.suffix in (".json", ".jsonl", ".ndjson") or _JSON_START.match(head):
        return None
    if source.suffix in (".yml", ".yaml"):
        return "rasa"
    if delimited.has_header(source):
        return "doccano" if re.match(r"id,text,.*\bComments\b", head) else "csv"
    if line_files.CCKS_START.search(head):
        return "ccks2018"
    if line_files.looks_like_nlpcc(head):
        return "nlpcc2018"
    options = source.options
    has_table_options = options.text_column or options.delimiter or options.header_row is not None
    if source.suffix in (".csv", ".tsv") or has_table_options or delimited.has_columns(source):
        return "csv"
    if _RASA_KEY.search(head):
        return "rasa"
    if source.suffix not in (".txt", ".text", ""):
        raise source.error("its format is not known. Give {--format}: {formats}.", formats=", ".join(READ_FORMATS))
    return "text"


def _load(source: Source, format: str | None) -> list[Record]:
    if format == "doccano" and source.data.startswith(_ZIP):
        return annotation_tools.load_doccano_zip(source)
    if format == "doccano" and not _JSON_START.match(source.text):
        return annotation_tools.load_doccano_csv(source)
    return load_records(source)


def _detect_records(records: list[Record]) -> str:
    """Gives the format that most of the first records have, so that one bad record cannot decide."""
    votes = Counter(_record_format(record) for _, record in records[:_RECORDS_POLLED] if isinstance(record, dict))
    if len(votes) > 1 and "prodigy" in votes:  # a rejected label must never be read as a plain one
        return "prodigy"
    return max(votes, key=lambda format: (votes[format], format != "records"), default="records")


def _record_format(record: dict[str, Any]) -> str:
    if "turns" in record:
        return "native"
    if rasa.JSON_KEY in record:
        return "rasa"
    if isinstance(record.get("data"), dict):
        return "label-studio"
    if "text" not in record and chat.message_list(record):
        return "chat"
    if "annotation_id" in record:
        return "label-studio"
    if annotation_tools.is_prodigy(record):
        return "prodigy"
    is_doccano = "Comments" in record or "cats" in record or isinstance(record.get("label"), list)
    return "doccano" if is_doccano else "records"


def _read_label_studio(source: Source, records: list[Record]) -> None:
    has_tasks = any(isinstance(record, dict) and isinstance(record.get("data"), dict) for _, record in records)
    (label_studio.read if has_tasks else annotation_tools.read_json_min)(source, records)


_PLAIN_READERS: dict[str, Callable[[Source], None]] = {
    "csv": lambda source: flat.read(source, *delimited.load(source)),
    "excel": lambda source: flat.read(source, *excel.load(source)),
    "rasa": rasa.read_yaml,
    "ccks2018": line_files.read_ccks,
    "nlpcc2018": line_files.read_nlpcc,
    "text": line_files.read_text,
}
_RECORD_READERS: dict[str, Callable[[Source, list[Record]], None]] = {
    "native": native.read,
    "records": annotation_tools.read_records,
    "label-studio": _read_label_studio,
    "doccano": annotation_tools.read_doccano,
    "rasa": rasa.read_json,
    "prodigy": annotation_tools.read_prodigy,
    "chat": chat.read,
}
