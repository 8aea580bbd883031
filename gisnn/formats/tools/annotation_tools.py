"""Reads flat JSON records, as doccano, Prodigy, Label Studio's JSON-MIN and people's own scripts write them."""

import math
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import PurePath
from typing import Any

from gisnn.dialogue import SPLITS, Dialogue
from gisnn.formats import limits
from gisnn.formats.json_records import load_records, to_json, to_json_lines
from gisnn.formats.source import Record, Source
from gisnn.formats.tables import delimited, flat
from gisnn.formats.tables.flat_export import turn_records
from gisnn.formats.tools.annotators import ANNOTATED_AT
from gisnn.formats.tools.shapes import attempted, has_key, lifted, objects_at
from gisnn.formats.tools.spans import SPANS, Entity, span_meta
from gisnn.formats.values import Refusal, folded, listed, shown
from gisnn.formats.writing import Written
from gisnn.messages import Message

_PRODIGY_KEYS = frozenset({"_input_hash", "_task_hash", "_view_id"})
_PRODIGY_ANSWERS = ("accept", "reject", "ignore")
_PRODIGY_ANSWER_KEYS = {"_session_id", "_annotator_id", "_timestamp", "answer", "accept", "label"}
_PRODIGY_OWN = {*_PRODIGY_KEYS, *_PRODIGY_ANSWER_KEYS, "options", "config"}
_DOCCANO_OWN = {"filename", "upload_name", "example_uuid"}  # its importer takes these keys for itself
_JSON_MIN_OWN = {"annotation_id", "created_at", "updated_at", "lead_time"}


def _adapted(records: list[Record], adapt: Callable[[dict[str, Any]], dict[str, Any]]) -> list[Record]:
    return attempted(records, lambda record: adapt(lifted(record)) if isinstance(record, dict) else record)


def read_records(source: Source, records: list[Record]) -> None:
    texts = [(place, {"text": value} if isinstance(value, str) else value) for place, value in records]
    flat.read(source, _adapted(texts, dict))


def read_json_min(source: Source, records: list[Record]) -> None:
    def adapt(record: dict[str, Any]) -> dict[str, Any]:
        kept = {key: value for key, value in record.items() if key not in _JSON_MIN_OWN}
        return kept | {ANNOTATED_AT: record.get("updated_at")}

    flat.read(source, _adapted(records, adapt))


def read_doccano(source: Source, records: list[Record]) -> None:
    def adapt(record: dict[str, Any]) -> dict[str, Any]:
        if record.get("Comments") not in (None, [], "", "[]"):
            source.note_count("Records whose comments are left out")
        marked = {key: found for key in ("label", "entities") if (found := _doccano_entities(record.get(key)))}
        kept = {key: value for key, value in record.items() if key != "Comments" and key not in marked}
        if kept.get("entities") == []:
            del kept["entities"]
        entities = (entity for found in marked.values() for entity in found)
        return kept | span_meta(source, record.get("text", record.get("data")), entities)

    flat.read(source, _adapted(records, adapt))


def _doccano_entities(value: Any) -> list[Entity]:
    """Gives the entities in a list of `[start, end, label]` or of objects with offsets, and else none."""
    entities = []
    for item in value if isinstance(value, list) else []:
        if isinstance(item, list) and len(item) == 3 and type(item[0]) is int:
            entities.append(Entity(*item))
        elif isinstance(item, dict) and "start_offset" in item:
            entities.append(Entity(item["start_offset"], item.get("end_offset"), item.get("label")))
        else:
            return []
    return entities


def load_doccano_csv(source: Source) -> list[Record]:
    """Loads doccano's CSV, in which the labels of a row are joined with `#`. A label such as C# is one."""
    records, _ = delimited.load(source)
    for _, record in records:
        if isinstance(record, dict) and isinstance(label := record.get("label"), str):
            names = label.split("#")
            record["label"] = names if all(names) and not source.options.literal_labels else [label]
    return records


def member_names(source: Source) -> list[str]:
    """Gives the files in a zip archive, without those that an operating system adds."""
    names = [name for name in source.archive.namelist() if not name.endswith("/")]
    return [name for name in names if "__MACOSX" not in name and not PurePath(name).name.startswith(".")]


def load_doccano_zip(source: Source) -> list[Record]:
    """Loads doccano's download: `all.jsonl`, or a file for each annotator with the same examples in each."""
    names = member_names(source)
    unpack = source.error("it holds {names}, which is not a doccano export. Unpack it first.", names=listed(names))
    records: list[Record] = []
    for name in sorted(names):
        path = PurePath(name)
        if path.suffix.lower() not in (".jsonl", ".json", ".csv") or path.stem.lower() in (*SPLITS, "dev"):
            raise unpack
        with source.unpacking("zip archive"):
            data = source.archive.read(name)
        member = Source(data, f"{source.reading.name}, {name}", source.options)
        found = load_doccano_csv(member) if member.suffix == ".csv" else load_records(member)
        keys = flat.keys_of(member, found)
        if keys and not {"text", "data"} & set(keys):
            raise unpack
        by = {"annotator": path.stem} if path.stem != "all" and "id" in keys else {}
        records += [((name, place), by | row if isinstance(row, dict) else row) for place, row in found]
        if len(records) > limits.LINES:
            raise source.error("it has more records than the limit of {limit:,}. Split it.", limit=limits.LINES)
        for note in member.reading.notes:
            source.note(note)
    return records


def write_doccano(dialogues: list[Dialogue]) -> Written:
    """Writes a record for each turn. doccano has no dialogues, so the keys that rebuild them are its metadata."""
    records = [
        {"text": record.pop("text"), "label": [intent] if (intent := record.pop("intent")) else []}
        | {flat.TURN_PREFIX + key if key in _DOCCANO_OWN else key: value for key, value in record.items()}
        for record in turn_records(dialogues)
    ]
    # doccano reads the records with pandas, and imports nothing if that makes a NaN: for a missing key, or for a
    # null among numbers. So every record has every key, and the numbers under a key with gaps are text.
    keys = list({key: None for record in records for key in record})
    gapped = {key for key in keys if any(_is_gap(record.get(key)) for record in records)}
    as_text = set()
    for record in records:
        for key in gapped:
            if type(value := record.get(key)) in (int, float) and not _is_gap(value):
                record[key] = to_json(value)
                as_text.add(key)
    remark = Message("The types of {keys}: an import reads them as text.", keys=listed(sorted(as_text)))
    filled = ({key: record.get(key) for key in keys} for record in records)
    return Written(to_json_lines(filled), [remark] if as_text else [])


def _is_gap(value: Any) -> bool:
    return value is None or (isinstance(value, float) and not math.isfinite(value))


def is_prodigy(record: dict[str, Any]) -> bool:
    return bool(_PRODIGY_KEYS & record.keys()) or record.get("answer") in _PRODIGY_ANSWERS


def read_prodigy(source: Source, records: list[Record]) -> None:
    def adapt(task: dict[str, Any]) -> dict[str, Any]:
        answer = folded(str(task.get("answer", "accept")).strip())
        if answer not in _PRODIGY_ANSWERS and task["answer"] is not None:
            raise Refusal("the answer {answer} must be 'accept', 'reject' or 'ignore'.", answer=shown(task["answer"]))
        accepted = answer == "accept"
        if not accepted:
            source.note_count("Rejected or ignored answers, which are not labels")
        record = {key: value for key, value in task.items() if key not in _PRODIGY_OWN}
        if has_key(task.get(SPANS), "start"):
            spans = objects_at(task, SPANS) if accepted else []
            del record[SPANS]
            entities = (Entity(span.get("start"), span.get("end"), span.get("label")) for span in spans)
            record |= span_meta(source, task.get("text"), entities)
        record["_input_hash"] = task.get("_input_hash")
        record["label"] = _prodigy_label(task) if accepted else None
        if annotator := task.get("_annotator_id") or task.get("_session_id"):
            record |= {"annotator": annotator, ANNOTATED_AT: _from_unix(task.get("_timestamp"))}
        return record

    flat.read(source, _without_spare_questions(_adapted(records, adapt)), intent="label")


def _prodigy_label(task: dict[str, Any]) -> Any:
    chosen, options = task.get("accept"), task.get("options")
    if not isinstance(chosen, list):
        return task.get("label")
    # A numeric id names nothing outside its task, so the option's text stands for it.
    options = options if isinstance(options, list) else []
    texts = {one["id"]: one.get("text") for one in options if isinstance(one, dict) and type(one.get("id")) is int}
    return [(texts.get(choice) or choice) if type(choice) is int else choice for choice in chosen]


def _from_unix(seconds: Any) -> str | None:
    is_time = isinstance(seconds, int | float) and 0 < seconds < 1e10
    return datetime.fromtimestamp(seconds, UTC).isoformat() if is_time else None


def _without_spare_questions(records: list[Record]) -> list[Record]:
    """Drops the rejections that would look like further turns, as Prodigy asks about a text once for each label."""

    def question(record: dict[str, Any]) -> str:
        return repr([item for item in record.items() if item[0] not in ("label", "annotator", ANNOTATED_AT, SPANS)])

    kept: list[Record] = []
    first_position: dict[str, int] = {}
    for place, record in records:
        position = first_position.setdefault(question(record), len(kept)) if isinstance(record, dict) else len(kept)
        if position < len(kept) and record["label"] is None:
            continue
        if position < len(kept) and kept[position][1]["label"] is None:
            kept[position] = place, record
        else:
            kept.append((place, record))
    return kept
