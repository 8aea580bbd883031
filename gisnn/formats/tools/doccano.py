"""Reads doccano's JSON, CSV and zip exports, and writes JSON Lines for its import."""

import math
from pathlib import PurePath
from typing import Any

from gisnn.dialogue import SPLITS, Dialogue
from gisnn.formats import limits
from gisnn.formats.json_records import load_records, to_json, to_json_lines
from gisnn.formats.source import Record, Source
from gisnn.formats.spans import SPANS
from gisnn.formats.tables import delimited, flat
from gisnn.formats.tables.flat_export import turn_records
from gisnn.formats.tools.shapes import adapted, member_names
from gisnn.formats.tools.spans import Entity, Marked, has_spans, in_utf16
from gisnn.formats.values import listed
from gisnn.formats.writing import Written
from gisnn.messages import Message

_EXPORTED = "exported_label"  # in our export with spans, the label as it left here
_RESERVED = {"filename", "upload_name", "example_uuid", "entities", _EXPORTED}  # mostly by doccano's importer


def read(source: Source, records: list[Record]) -> None:
    rows = [record for _, record in records if isinstance(record, dict)]
    keys = [key for key in ("label", "entities") if any(_entities(row.get(key)) for row in rows)]
    has_intents = any(row.get(key) for row in rows for key in ("cats", "label") if key not in keys)
    source.implies_none = bool(keys)

    def adapt(record: dict[str, Any]) -> dict[str, Any]:
        if record.get("Comments") not in (None, [], "", "[]"):
            source.note_count("Records whose comments are left out")
        # doccano's editor counts UTF-16 units. A file that a script wrote for it hardly will.
        utf16 = "Comments" in record or _EXPORTED in record
        marked = {key: found for key in keys if (found := _entities(record.get(key))) is not None}
        kept = {key: value for key, value in record.items() if key != "Comments" and key not in marked}
        if kept.get("entities") == []:
            del kept["entities"]
        if _EXPORTED in kept:  # a project takes one of the two keys for its labels, and gives the other back as it was
            exported, cats = kept.pop(_EXPORTED), kept.pop("cats", None)
            kept["label"] = kept.get("label") if cats in (exported, None) else cats
        elif not marked:
            return kept
        is_answered = not has_intents or bool(kept.get("cats") or kept.get("label"))
        return Marked([one for found in marked.values() for one in found], is_answered, utf16).within(kept)

    flat.read(source, adapted(records, adapt))


def _entities(value: Any) -> list[Entity] | None:
    """Gives the entities in a list of `[start, end, label]` or of objects with offsets. Anything else gives None."""
    if not isinstance(value, list):
        return None
    entities = []
    for item in value:
        if isinstance(item, list) and len(item) == 3 and type(item[0]) in (int, float):
            entities.append(Entity(*item))
        elif isinstance(item, dict) and "start_offset" in item:
            entities.append(Entity(item["start_offset"], item.get("end_offset"), item.get("label")))
        else:
            return None
    return entities


def load_csv(source: Source) -> list[Record]:
    """Loads doccano's CSV, in which the labels of a row are joined with `#`. A label such as C# is one."""
    records, _ = delimited.load(source)
    for _, record in records:
        if isinstance(record, dict) and isinstance(label := record.get("label"), str):
            names = label.split("#")
            record["label"] = names if all(names) and not source.options.literal_labels else [label]
    return records


def load_zip(source: Source) -> list[Record]:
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
        found = load_csv(member) if member.suffix == ".csv" else load_records(member)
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


def write(dialogues: list[Dialogue]) -> Written:
    """Writes a record for each turn. doccano has no dialogues, so the keys that rebuild them are its metadata."""
    records = [
        {"text": record.pop("text"), "label": [intent] if (intent := record.pop("intent")) else []}
        | {flat.TURN_PREFIX + key if key in _RESERVED else key: value for key, value in record.items()}
        for record in turn_records(dialogues)
    ]
    for record in records if has_spans(dialogues) else ():
        text, spans = record["text"], record.setdefault(SPANS, None) or []
        entities = [[in_utf16(text, span["start"]), in_utf16(text, span["end"]), span["label"]] for span in spans]
        record |= {"cats": record["label"], "entities": entities, _EXPORTED: record["label"]}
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
