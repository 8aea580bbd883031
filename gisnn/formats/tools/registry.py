"""Lists the formats of other tools, and passes a file to its reader. JSON of every kind is read through here."""

from collections.abc import Callable

from gisnn.dialogue import Dialogue
from gisnn.formats import native
from gisnn.formats.json_records import load_records
from gisnn.formats.reading import Format
from gisnn.formats.source import Record, Source
from gisnn.formats.tools import (
    argilla,
    chat,
    detection,
    doccano,
    label_studio,
    label_studio_export,
    line_files,
    plain_records,
    prodigy,
)
from gisnn.formats.tools.platforms import dialogflow, luis_watson, rasa, rasa_export, schema_guided
from gisnn.formats.tools.shapes import member_names
from gisnn.formats.writing import Written
from gisnn.messages import Message

READ_FORMATS = {
    "label-studio": Format(Message("Label Studio JSON"), ".json"),
    "doccano": Format(Message("doccano JSONL, CSV or zip"), ".jsonl"),
    "rasa": Format(Message("Rasa NLU data or test stories"), ".yml"),
    "prodigy": Format(Message("Prodigy JSONL"), ".jsonl"),
    "argilla": Format(Message("Argilla records"), ".json"),
    "dialogflow": Format(Message("Dialogflow ES or CX agent"), ".zip"),
    "luis": Format(Message("LUIS app"), ".json"),
    "watson": Format(Message("Watson Assistant skill"), ".json"),
    "schema-guided": Format(Message("Schema-Guided or MultiWOZ 2.2 dialogues"), ".json"),
    "fasttext": Format("fastText", ".txt"),
    "chat": Format(Message("Chat messages JSONL"), ".jsonl"),
    "ccks2018": Format(Message("CCKS2018 task 2"), ".txt"),
    "nlpcc2018": Format(Message("NLPCC 2018 task 4"), ".txt"),
    "text": Format(Message("Plain text, an utterance a line"), ".txt"),
}
WRITE_FORMATS = {
    "label-studio": Format(Message("Label Studio JSON"), ".json"),
    "doccano": Format(Message("doccano JSONL"), ".jsonl"),
    "prodigy": Format(Message("Prodigy JSONL"), ".jsonl"),
    "rasa": Format(Message("Rasa NLU data"), ".yml"),
    "rasa-stories": Format(Message("Rasa test stories"), ".yml"),
}
WRITERS: dict[str, Callable[[list[Dialogue]], Written]] = {
    "label-studio": label_studio_export.write,
    "doccano": doccano.write,
    "prodigy": prodigy.write,
    "rasa": rasa_export.write_nlu,
    "rasa-stories": rasa_export.write_stories,
}
READ_AS = {"rasa-stories": "rasa", "sgd": "schema-guided", "multiwoz": "schema-guided"}


def read(source: Source, format: str | None) -> None:
    """Reads any format but a table. Without a `format`, the file is JSON and its records show which."""
    if format and format in _PLAIN_READERS:
        source.reading.format = format
        _PLAIN_READERS[format](source)
    else:
        read_records(source, _load(source, format), format)


def read_records(source: Source, records: list[Record], format: str | None) -> None:
    """Reads records that are already loaded, in the format that they show unless one is given."""
    format = source.reading.format = format or detection.records_format(records)
    if format not in _RECORD_READERS:
        raise source.error("it holds records, which {--format} {name} does not read.", name=format)
    _RECORD_READERS[format](source, records)


def _load(source: Source, format: str | None) -> list[Record]:
    if format == "doccano" and source.data.startswith(detection.ZIP):
        return doccano.load_zip(source)
    if format == "doccano" and not detection.JSON_START.match(source.text):
        return doccano.load_csv(source)
    return load_records(source)


def _read_label_studio(source: Source, records: list[Record]) -> None:
    has_tasks = any(isinstance(record, dict) and isinstance(record.get("data"), dict) for _, record in records)
    (label_studio.read if has_tasks else plain_records.read_json_min)(source, records)


def _read_rasa(source: Source) -> None:
    if detection.JSON_START.match(source.text):
        rasa.read_json(source, load_records(source))
    elif detection.is_rasa_markdown(source):
        rasa.read_markdown(source)
    else:
        rasa.read_yaml(source)


def _read_dialogflow(source: Source) -> None:
    dialogflow.read(source, member_names(source) if source.data.startswith(detection.ZIP) else [])


_PLAIN_READERS: dict[str, Callable[[Source], None]] = {
    "rasa": _read_rasa,
    "dialogflow": _read_dialogflow,
    "fasttext": line_files.read_fasttext,
    "ccks2018": line_files.read_ccks,
    "nlpcc2018": line_files.read_nlpcc,
    "text": line_files.read_text,
}
_RECORD_READERS: dict[str, Callable[[Source, list[Record]], None]] = {
    "native": native.read,
    "records": plain_records.read,
    "label-studio": _read_label_studio,
    "doccano": doccano.read,
    "rasa": rasa.read_json,
    "prodigy": prodigy.read,
    "argilla": argilla.read,
    "dialogflow": lambda source, _: _read_dialogflow(source),
    "luis": luis_watson.read_luis,
    "watson": luis_watson.read_watson,
    "schema-guided": schema_guided.read,
    "chat": chat.read,
}
