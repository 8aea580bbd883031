"""Reads flat JSON records, as Label Studio's JSON-MIN and people's own scripts write them."""

from typing import Any

from gisnn.formats.source import Record, Source
from gisnn.formats.spans import SPANS
from gisnn.formats.tables import flat
from gisnn.formats.tools.annotators import ANNOTATED_AT
from gisnn.formats.tools.label_studio import text_entities
from gisnn.formats.tools.shapes import adapted, has_key, objects_at
from gisnn.formats.tools.spans import Marked

_JSON_MIN_OWN = {"annotation_id", "created_at", "updated_at", "lead_time"}


def read(source: Source, records: list[Record]) -> None:
    texts = [(place, {"text": value} if isinstance(value, str) else value) for place, value in records]
    flat.read(source, adapted(texts, dict))


def read_json_min(source: Source, records: list[Record]) -> None:
    items = (item for _, record in records if isinstance(record, dict) for item in record.items())
    tags = {key for key, value in items if has_key(value, "labels") and has_key(value, "start")}
    source.implies_none = bool(tags)

    def adapt(record: dict[str, Any]) -> dict[str, Any]:
        kept = {key: value for key, value in record.items() if key not in _JSON_MIN_OWN and key not in tags}
        kept[ANNOTATED_AT] = record.get("updated_at")
        if not tags or (SPANS in kept and not record.get("annotation_id")):
            return kept
        entities = [one for tag in sorted(tags) for value in objects_at(record, tag) for one in text_entities(value)]
        return Marked(entities, bool(record.get("annotation_id"))).within(kept)

    flat.read(source, adapted(records, adapt))
