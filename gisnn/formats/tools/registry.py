"""Lists the formats of other tools, and passes a file to its reader. JSON of every kind is read through here."""

from collections.abc import Callable

from gisnn.dialogue import Dialogue
from gisnn.formats import native
from gisnn.formats.json_records import load_records
from gisnn.formats.reading import Format
from gisnn.formats.source import Record, Source
from gisnn.formats.tools import annotation_tools, chat, detection, label_studio, line_files, rasa
from gisnn.formats.writing import Written
from gisnn.messages import Message

READ_FORMATS = {
    "label-studio": Format(Message("Label Studio JSON"), ".json"),
    "doccano": Format(Message("doccano JSONL, CSV or zip"), ".jsonl"),
    "rasa": Format(Message("Rasa NLU data or test stories"), ".yml"),
    "prodigy": Format(Message("Prodigy JSONL"), ".jsonl"),
    "chat": Format(Message("Chat messages JSONL"), ".jsonl"),
    "ccks2018": Format(Message("CCKS2018 task 2"), ".txt"),
    "nlpcc2018": Format(Message("NLPCC 2018 task 4"), ".txt"),
    "text": Format(Message("Plain text, an utterance a line"), ".txt"),
}
WRITE_FORMATS = {
    "label-studio": Format(Message("Label Studio JSON"), ".json"),
    "doccano": Format(Message("doccano JSONL"), ".jsonl"),
    "rasa": Format(Message("Rasa NLU data"), ".yml"),
    "rasa-stories": Format(Message("Rasa test stories"), ".yml"),
}
WRITERS: dict[str, Callable[[list[Dialogue]], Written]] = {
    "label-studio": label_studio.write,
    "doccano": annotation_tools.write_doccano,
    "rasa": rasa.write_nlu,
    "rasa-stories": rasa.write_stories,
}
READ_AS = {"rasa-stories": "rasa"}


def read(source: Source, format: str | None) -> None:
    """Reads any format but a table. Without a `format`, the file is JSON and its records show which."""
    if format and format in _PLAIN_READERS and not (format == "rasa" and detection.JSON_START.match(source.text)):
        source.reading.format = format
        _PLAIN_READERS[format](source)
    else:
        records = _load(source, format)
        source.reading.format = format or detection.records_format(records)
        _RECORD_READERS[source.reading.format](source, records)


def _load(source: Source, format: str | None) -> list[Record]:
    if format == "doccano" and source.data.startswith(detection.ZIP):
        return annotation_tools.load_doccano_zip(source)
    if format == "doccano" and not detection.JSON_START.match(source.text):
        return annotation_tools.load_doccano_csv(source)
    return load_records(source)


def _read_label_studio(source: Source, records: list[Record]) -> None:
    has_tasks = any(isinstance(record, dict) and isinstance(record.get("data"), dict) for _, record in records)
    (label_studio.read if has_tasks else annotation_tools.read_json_min)(source, records)


_PLAIN_READERS: dict[str, Callable[[Source], None]] = {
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
