"""Reads and writes Prodigy's JSON Lines, in which each task has an answer."""

from datetime import UTC, datetime
from typing import Any

from gisnn.dialogue import Dialogue
from gisnn.formats.json_records import to_json_lines
from gisnn.formats.source import Record, Source
from gisnn.formats.spans import SPANS
from gisnn.formats.tables import flat
from gisnn.formats.tables.flat_export import turn_records
from gisnn.formats.tools.annotators import ANNOTATED_AT
from gisnn.formats.tools.shapes import adapted, has_key, objects_at
from gisnn.formats.tools.spans import Entity, Marked
from gisnn.formats.values import Refusal, as_name, folded, shown
from gisnn.formats.writing import Written

_KEYS = frozenset({"_input_hash", "_task_hash", "_view_id"})
_ANSWERS = ("accept", "reject", "ignore")
_OWN = {*_KEYS, "_session_id", "_annotator_id", "_timestamp", "answer", "accept", "label", "options", "config"}
_MARKING_VIEWS = ("ner_manual", "spans_manual")


def is_task(record: dict[str, Any]) -> bool:
    return bool(_KEYS & record.keys()) or record.get("answer") in _ANSWERS


def read(source: Source, records: list[Record]) -> None:
    def adapt(task: dict[str, Any]) -> dict[str, Any]:
        answer = folded(str(task.get("answer", "accept")).strip())
        if answer not in _ANSWERS and task["answer"] is not None:
            raise Refusal("the answer {answer} must be 'accept', 'reject' or 'ignore'.", answer=shown(task["answer"]))
        accepted = answer == "accept"
        if not accepted:
            source.note_count("Rejected or ignored answers, which are not labels")
        record = {key: value for key, value in task.items() if key not in _OWN}
        annotator, time = task.get("_annotator_id") or task.get("_session_id"), _from_unix(task.get("_timestamp"))
        given = task.get(SPANS)
        if has_key(given, "start") or given == [] or (task.get("_view_id") in _MARKING_VIEWS and given is None):
            record.pop("tokens", None)
            record[SPANS] = _marked(source, task, as_name(annotator, "annotator"), time) if accepted else None
        record["_input_hash"] = task.get("_input_hash")
        record["label"] = _label(task) if accepted else None
        if annotator:
            record |= {"annotator": annotator, ANNOTATED_AT: time and time.isoformat()}
        return record

    source.implies_none = True
    flat.read(source, _without_spare_questions(adapted(records, adapt)), intent="label")


def _marked(source: Source, task: dict[str, Any], annotator: str | None, time: datetime | None) -> Marked | None:
    """Gives a task's spans, unless they are one that a model asked about or the words that matched a pattern."""
    spans, view = objects_at(task, SPANS), task.get("_view_id")
    if view in ("ner", "spans") or (view not in _MARKING_VIEWS and has_key(spans, "pattern")):
        source.note_count("Tasks whose spans are left out, since nobody was asked to mark them all")
        return None
    entities = [Entity(one.get("start"), one.get("end"), one.get("label"), value=one.get("value")) for one in spans]
    return Marked(entities, True, annotator=annotator, time=time)


def _label(task: dict[str, Any]) -> Any:
    chosen, options = task.get("accept"), task.get("options")
    if not isinstance(chosen, list):
        return task.get("label")
    # A numeric id names nothing outside its task, so the option's text stands for it.
    options = options if isinstance(options, list) else []
    texts = {one["id"]: one.get("text") for one in options if isinstance(one, dict) and type(one.get("id")) is int}
    return [(texts.get(choice) or choice) if type(choice) is int else choice for choice in chosen]


def _from_unix(seconds: Any) -> datetime | None:
    is_time = isinstance(seconds, int | float) and 0 < seconds < 1e10
    return datetime.fromtimestamp(seconds, UTC) if is_time else None


def _without_spare_questions(records: list[Record]) -> list[Record]:
    """Joins the tasks that would look like further turns: Prodigy asks about a text for each label, and for spans."""

    def question(record: dict[str, Any]) -> str:
        return repr([item for item in record.items() if item[0] not in ("label", "annotator", ANNOTATED_AT, SPANS)])

    kept: list[Record] = []
    first_position: dict[str, int] = {}
    for place, record in records:
        position = first_position.setdefault(question(record), len(kept)) if isinstance(record, dict) else len(kept)
        if position == len(kept) or None not in (record["label"], (earlier := kept[position][1])["label"]):
            kept.append((place, record))
            continue
        spans = record.get(SPANS) or earlier.get(SPANS)
        if record["label"] is not None:
            kept[position] = place, record
        if spans:
            kept[position][1][SPANS] = spans
    return kept


def write(dialogues: list[Dialogue]) -> Written:
    """Writes a task for each turn, with the keys that rebuild the dialogues in its `meta`."""

    def task(record: dict[str, Any]) -> dict[str, Any]:
        own = {"text": record.pop("text"), "label": record.pop("intent"), SPANS: record.pop(SPANS, None)}
        own = {key: value for key, value in own.items() if value is not None}
        meta = {
            flat.TURN_PREFIX + key if key in (*_OWN, "tokens") else key: value
            for key, value in record.items()
            if value is not None
        }
        return own | {"answer": "accept" if len(own) > 1 else "ignore", "meta": meta}

    return Written(to_json_lines(map(task, turn_records(dialogues))))
