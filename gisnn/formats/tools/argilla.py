"""Reads Argilla's records: nested or flattened as version 2 exports them, or version 1's text classification."""

from collections.abc import Iterator
from itertools import zip_longest
from typing import Any, NamedTuple

from gisnn.dialogue import Label
from gisnn.formats import native, values
from gisnn.formats.labels import intent_of
from gisnn.formats.source import Record, Source
from gisnn.formats.tools import chat, tasks
from gisnn.formats.tools.annotators import current_intent
from gisnn.formats.tools.shapes import attempted, has_key, lifted, list_at, object_at, objects_at
from gisnn.formats.tools.spans import Entity, Marked
from gisnn.formats.values import as_object

_RESPONSES = ".responses"
_OWN = {"id", "status", "_server_id", "fields", "inputs", "metadata", "responses", "suggestions", "vectors", "metrics"}
_OWN |= {"annotation", "annotation_agent", "prediction", "prediction_agent", "multi_label", "explanation"}
_OWN |= {"event_timestamp", "search_keywords"}


class _Response(NamedTuple):
    question: str
    value: Any
    user: Any
    status: Any


class _Record(NamedTuple):
    id: Any
    data: dict[str, Any]  # fields and metadata
    responses: list[_Response]


def is_record(record: dict[str, Any]) -> bool:
    is_nested = isinstance(record.get("fields"), dict) and "responses" in record
    is_flattened = "_server_id" in record or any(key.endswith(_RESPONSES) for key in record)
    return is_nested or ("label" not in record and (is_flattened or "annotation_agent" in record))


def read(source: Source, records: list[Record]) -> None:
    parsed = attempted(records, lambda value: _record_of(source, as_object(value, "a record")))
    responses = [response for _, one in parsed if isinstance(one, _Record) for response in one.responses]
    question = tasks.choose_question(source, [one.question for one in responses if _is_label(one.value)])
    if not any(isinstance(one, _Record) and tasks.dialogue_key(one.data) for _, one in parsed):
        about_spans = {one.question for one in responses if has_key(one.value, "start")}
        tasks.read_texts(
            source, attempted(parsed, lambda one: _text_task(source, one, question, about_spans)), question
        )
        return
    for place, one in parsed:
        with source.record(place):
            if isinstance(one, values.Refusal):
                raise one
            _add_chat(source, one, question)


def _record_of(source: Source, record: dict[str, Any]) -> _Record:
    data = {key: value for key, value in record.items() if key not in _OWN and not _is_answer_key(key)}
    data |= object_at(record, "fields")
    if values.is_blank(data.get("text")) and isinstance(inputs := record.get("inputs"), dict):
        data = {key: value for key, value in data.items() if key != "text"} | inputs
    if any(value for key, value in record.items() if key in ("suggestions", "prediction") or ".suggestion" in key):
        source.note_count("Tasks with predictions, which are not labels")
    kept = []
    for response in _responses(record):
        if str(response.status).casefold() in ("discarded", "draft"):
            source.note_count("Discarded responses and drafts left out")
        elif response.value is not None:
            kept.append(response)
    return _Record(record.get("id"), lifted(data | {"metadata": record.get("metadata") or {}}), kept)


def _is_answer_key(key: str) -> bool:
    return _RESPONSES in key or ".suggestion" in key


def _responses(record: dict[str, Any]) -> Iterator[_Response]:
    nested = object_at(record, "responses")
    for question in nested:
        for one in objects_at(nested, question):
            yield _Response(question, one.get("value"), one.get("user_id"), one.get("status"))
    for key in record:
        if key.endswith(_RESPONSES):
            columns = [list_at(record, key + part) for part in ("", ".users", ".status")]
            yield from (_Response(key.removesuffix(_RESPONSES), *row) for row in zip_longest(*columns))
    if "annotation" in record:
        yield _Response("label", record["annotation"], record.get("annotation_agent"), record.get("status"))


def _is_label(value: Any) -> bool:
    """Says whether an answer could be an intent, unlike a rating or a list of spans."""
    return isinstance(value[0] if isinstance(value, list) and value else value, str)


def _annotator(response: _Response) -> str | None:
    return None if response.user == "None" else values.as_name(response.user, "annotator")  # str(None)


def _settle(source: Source, record: _Record, question: str | None) -> tuple[str | None, tuple[Label, ...]]:
    """Gives the intent and who gave which. Responses have no times, so the last one counts."""
    labels = []
    for response in record.responses:
        answer = response.value if isinstance(response.value, list) else [response.value]
        if response.question == question and (intent := intent_of(source, answer)):
            labels.append(Label(intent, _annotator(response) or ""))
    return current_intent(source, labels), tuple(label for label in labels if label.annotator)


def _text_task(source: Source, record: _Record, question: str | None, about_spans: set[str]) -> tasks.TextTask:
    marked = None
    for one in record.responses:
        if one.question in about_spans:
            spans = [as_object(span, "a span") for span in values.as_list(one.value, "the spans")]
            entities = [Entity(span.get("start"), span.get("end"), span.get("label")) for span in spans]
            marked = Marked(entities, True, annotator=_annotator(one))
    return tasks.TextTask(record.id, record.data, *_settle(source, record, question), marked)


def _add_chat(source: Source, record: _Record, question: str | None) -> None:
    data = dict(record.data)
    turns = chat.turns_of(source, tasks.pop_messages(data), data)
    intent, labels = _settle(source, record, question)
    if intent:
        last = turns[chat.last_user_turn(turns)]
        last.intent, last.labels = intent, labels
    data["id"] = data.pop("dialogue_id", record.id)
    source.add(native.dialogue_of(data, turns))
