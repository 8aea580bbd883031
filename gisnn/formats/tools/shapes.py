"""Finds the parts of nested JSON records and of archives, for the readers of several tools."""

from collections.abc import Callable
from pathlib import PurePath
from typing import Any

from gisnn.formats.source import Record, Source
from gisnn.formats.tables import flat
from gisnn.formats.values import Refusal, as_list, as_object
from gisnn.messages import Message


def list_at(record: dict[str, Any], key: str) -> list[Any]:
    """Gives the list under a key, which may be missing."""
    return as_list(record.get(key), Message("{key!r}", key=key)) if record.get(key) else []


def object_at(record: dict[str, Any], key: str) -> dict[str, Any]:
    """Gives the object under a key, which may be missing."""
    return as_object(record[key], Message("{key!r}", key=key)) if record.get(key) else {}


def objects_at(record: dict[str, Any], key: str) -> list[dict[str, Any]]:
    """Gives the list of objects under a key, which may be missing."""
    return [as_object(item, Message("an item of {key!r}", key=key)) for item in list_at(record, key)]


def has_key(items: Any, key: str) -> bool:
    """Says whether `items` is a list in which some object has this key."""
    return isinstance(items, list) and any(isinstance(item, dict) and key in item for item in items)


def attempted(records: list[Record], convert: Callable[[Any], Any]) -> list[Record]:
    """Converts each record. One that is refused keeps its position, with the Refusal as its value."""
    converted: list[Record] = []
    for place, value in records:
        try:
            converted.append((place, value if isinstance(value, Refusal) else convert(value)))
        except Refusal as refusal:
            converted.append((place, refusal))
    return converted


def lifted(record: dict[str, Any]) -> dict[str, Any]:
    """Gives the record with the keys inside its `meta` beside its own, where a dialogue id can be found."""
    for holder in ("meta", "metadata"):
        if isinstance(inner := record.get(holder), dict):
            record = {key: value for key, value in record.items() if key != holder}
            record |= {flat.TURN_PREFIX + key if key in record else key: value for key, value in inner.items()}
    return record


def adapted(records: list[Record], adapt: Callable[[dict[str, Any]], dict[str, Any]]) -> list[Record]:
    """Converts each record that is an object, after lifting its `meta`."""
    return attempted(records, lambda record: adapt(lifted(record)) if isinstance(record, dict) else record)


def member_names(source: Source) -> list[str]:
    """Gives the files in a zip archive, without those that an operating system adds."""
    names = [name for name in source.listing.namelist() if not name.endswith("/")]
    return [name for name in names if "__MACOSX" not in name and not PurePath(name).name.startswith(".")]
