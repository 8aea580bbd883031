"""Writes dialogues as flat records, a turn each, which `flat` reads back."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime
from typing import Any

from gisnn.dialogue import Dialogue
from gisnn.formats.audio.keys import NBEST, texts_in
from gisnn.formats.json_records import to_json
from gisnn.formats.labels import cell_of
from gisnn.formats.spans import SPANS, span_records
from gisnn.formats.tables.columns import plain_name, purpose_of
from gisnn.formats.tables.layout import DIALOGUE_PREFIX, TURN_PREFIX
from gisnn.formats.tools.annotators import ANNOTATED_AT, ANNOTATIONS
from gisnn.formats.values import label_records, listed
from gisnn.formats.writing import Written, with_ids
from gisnn.messages import Message

RowWriter = Callable[[Iterable[Sequence[Any]]], bytes]

_FIRST_COLUMNS = ("dialogue_id", "turn", "speaker", "text", "intent", "split", "target")
# Keys by which readers tell formats apart or find structure.
_STRUCTURAL = {ANNOTATIONS, ANNOTATED_AT, "id", "turns", "meta", "metadata", "Comments", "annotation_id", "answer"}


def turn_records(dialogues: list[Dialogue]) -> Iterator[dict[str, Any]]:
    for name, dialogue in with_ids(dialogues):
        shared = {DIALOGUE_PREFIX + key: value for key, value in dialogue.meta.items()}
        for index, turn in enumerate(dialogue.turns):
            first = (name, index, turn.speaker, turn.text, turn.intent, dialogue.split, turn.target)
            record: dict[str, Any] = dict(zip(_FIRST_COLUMNS, first, strict=True))
            if turn.spans is not None:
                record[SPANS] = span_records(turn.spans)
            record |= {_column_of(key): value for key, value in turn.meta.items()} | shared
            if turn.labels:
                record[ANNOTATIONS] = label_records(turn.labels)
            yield record


def columns_of(records: list[dict[str, Any]]) -> list[str]:
    return list(dict.fromkeys(_FIRST_COLUMNS) | {key: None for record in records for key in record})


def _column_of(key: str) -> str:
    is_structure = key in _STRUCTURAL or key.lower() == SPANS or purpose_of(key)
    misleads = is_structure or key.startswith((DIALOGUE_PREFIX, TURN_PREFIX, "_"))
    return TURN_PREFIX + key if (misleads and key != "time") or not plain_name(key) else key


def write(dialogues: list[Dialogue], write_rows: RowWriter) -> Written:
    records = list(turn_records(dialogues))
    columns = columns_of(records)
    typed = {key for record in records for key, value in record.items() if not isinstance(value, str)}
    typed -= {*_FIRST_COLUMNS, ANNOTATIONS, SPANS}
    if NBEST in typed and all(texts_in(record.get(NBEST, [])) is not None for record in records):
        typed.remove(NBEST)
    remark = Message("The types of {keys}: an import reads them as text.", keys=listed(sorted(typed)))
    for record in records:
        record["intent"] = cell_of(record["intent"])
    rows = ([record.get(column) for column in columns] for record in records)
    return Written(write_cells(columns, rows, write_rows), [remark] if typed else [])


def write_cells(header: Sequence[str], rows: Iterable[Sequence[Any]], write_rows: RowWriter) -> bytes:
    names = [" ".join(name.split()) for name in header]  # readers find a header within one line
    return write_rows([names, *([_cell(value) for value in row] for row in rows)])


def _cell(value: Any) -> str | float:
    if value is None or (isinstance(value, float) and not math.isfinite(value)):
        return ""
    if isinstance(value, datetime):
        return value.isoformat()
    is_number = isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e15
    return value if is_number or isinstance(value, str) else to_json(value)
