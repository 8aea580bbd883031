"""Tell a file's format from its name and content, and hand it to that format's reader."""

import re
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

from gisnn.bulk import without_gc
from gisnn.errors import InputError
from gisnn.formats import limits, native
from gisnn.formats.json_records import Record, load_records
from gisnn.formats.reading import Format, Reading, ReadOptions, format_named
from gisnn.formats.source import Source
from gisnn.formats.tables import delimited, excel, flat
from gisnn.formats.tools import annotation_tools, chat, label_studio, line_files, rasa
from gisnn.formats.values import shown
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
        raise InputError("{path}: {strerror}. Check the path.", path=path, strerror=error.strerror) from None
    return read(data, str(path), options)


@without_gc()
def read(data: bytes, name: str, options: ReadOptions = _GUESS) -> Reading:
    """The dialogues in a file. A bad record becomes a problem; a fault of the whole file raises."""
    source = Source(data, name, options)
    _check(source)
    given = _READ_AS.get(options.format or "", options.format)
    format = format_named(given, READ_FORMATS) if given else _detect(source)
    if format and format in _PLAIN_READERS:
        source.reading.format = format
        _PLAIN_READERS[format](source)
    elif format == "rasa" and not _JSON_START.match(source.text):
        source.reading.format = format
        rasa.read_yaml(source)
    else:
        records = _load(source, format)
        source.reading.format = format or _detect_records(records)
        _RECORD_READERS[source.reading.format](source, records)
    return source.finish()


def _check(source: Source) -> None:
    options = source.options
    if len(source.data) > limits.FILE_BYTES:
        raise source.error(
            Message(
                "it is larger than the limit of {file_bytes} MB. Split it.",
                file_bytes=limits.FILE_BYTES // limits.MEGABYTE,
            )
        )
    if not source.data:
        raise source.error(Message("it is empty."))
    if source.data.startswith(_OLD_EXCEL):
        raise source.error(Message("it is an .xls file or has a password. Save it as .xlsx without one, or as CSV."))
    if options.date_order not in (None, "dmy", "mdy"):
        raise source.error(
            Message("--date-order {date_order} must be dmy or mdy.", date_order=shown(options.date_order))
        )
    if options.header_row is not None and options.header_row < 0:
        raise source.error(Message("--header-row counts from 1, and 0 means that there is no header."))
    if options.delimiter and not re.fullmatch(r'tab|\\t|[^"\r\n ]', options.delimiter):
        raise source.error(
            Message("--delimiter {delimiter} must be one character, or tab.", delimiter=shown(options.delimiter))
        )


def _detect(source: Source) -> str | None:
    """The format, or None for JSON, which its records tell apart."""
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
        raise source.error(
            Message("its format is not known. Give --format: {read_formats}.", read_formats=", ".join(READ_FORMATS))
        )
    return "text"


def _load(source: Source, format: str | None) -> list[Record]:
    if format == "doccano" and source.data.startswith(_ZIP):
        return annotation_tools.load_doccano_zip(source)
    if format == "doccano" and not _JSON_START.match(source.text):
        return annotation_tools.load_doccano_csv(source)
    return load_records(source)


def _detect_records(records: list[Record]) -> str:
    """The format that most of the first records have, so that one bad record cannot decide."""
    votes = Counter(_format_of(record) for _, record in records[:_RECORDS_POLLED] if isinstance(record, dict))
    if len(votes) > 1 and "prodigy" in votes:  # a rejected label must never be read as a plain one
        return "prodigy"
    return max(votes, key=lambda format: (votes[format], format != "records"), default="records")


def _format_of(record: dict[str, Any]) -> str:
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
    is_doccano = Message("Comments") in record or "cats" in record or isinstance(record.get("label"), list)
    return "doccano" if is_doccano else "records"


def _read_label_studio(source: Source, records: list[Record]) -> None:
    has_tasks = any(isinstance(record, dict) and isinstance(record.get("data"), dict) for _, record in records)
    (label_studio.read if has_tasks else annotation_tools.read_json_min)(source, records)


_PLAIN_READERS: dict[str, Callable[[Source], None]] = {
    "csv": lambda source: flat.read(source, *delimited.load(source)),
    "excel": lambda source: flat.read(source, *excel.load(source)),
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
