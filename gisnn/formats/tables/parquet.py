"""Reads and writes Parquet files, and reads data frames. Importing this module loads pyarrow."""

import io
import json
from typing import TYPE_CHECKING, Any

import pyarrow as pa
import pyarrow.parquet as pq

from gisnn.dialogue import Dialogue
from gisnn.formats import limits
from gisnn.formats.json_records import parse_json, to_json
from gisnn.formats.source import Record, Source
from gisnn.formats.tables import arrow, flat, flat_export
from gisnn.formats.tables.columns import has_text_column, purpose_of
from gisnn.formats.tools import chat, detection, registry
from gisnn.formats.writing import Written

if TYPE_CHECKING:
    from pandas import DataFrame

_OURS = b"gisnn"  # the metadata of our exports: the list of columns that are written as JSON
_BATCH_ROWS = 4_096
_TYPES = {str: pa.string(), bool: pa.bool_(), int: pa.int64(), float: pa.float64()}


def read(source: Source, format: str | None = None) -> None:
    """Reads a Parquet file. `format` names the shape of nested records, which by default they show themselves."""
    records, columns, is_ours = load(source)
    if is_ours and "intent" in columns:
        flat.read(source, records, columns, intent="intent")
    else:
        _read_records(source, records, columns, format)


def load(source: Source) -> tuple[list[Record], list[str], bool]:
    """Gives the file's rows as records and its columns, and says whether it is one of our exports."""
    with source.unpacking("Parquet file"):
        table = _load(source)
        metadata = table.schema.metadata or {}
        features = json.loads(metadata.get(b"huggingface", "{}")).get("info", {}).get("features") or {}
        records, columns = arrow.to_records(source, table, features)
        for column in set(json.loads(metadata.get(_OURS, "[]"))) & set(columns):
            for _, record in records:
                record[column] = record[column] and parse_json(record[column])
    return records, columns, _OURS in metadata


def read_frame(source: Source, frame: "DataFrame") -> None:
    try:
        table = arrow.from_frame(frame)
    except UnicodeError:
        raise source.error("a text in it holds half of a character (a lone surrogate). Remove it.") from None
    _read_records(source, *arrow.to_records(source, table, {}), None)


def _load(source: Source) -> pa.Table:
    file = pq.ParquetFile(pa.BufferReader(source.data))
    if file.metadata.num_rows > limits.LINES:
        raise source.error("it has more records than the limit of {limit:,}. Split it.", limit=limits.LINES)
    groups = map(file.metadata.row_group, range(file.num_row_groups))
    source.check_unpacked(sum(group.total_byte_size for group in groups))
    batches, size = [], 0
    for batch in file.iter_batches(_BATCH_ROWS, use_threads=False):
        source.check_unpacked(size := size + batch.nbytes)  # a value that repeats was counted once above
        batches.append(batch)
    return pa.Table.from_batches(batches, file.schema_arrow)


def _read_records(source: Source, records: list[Record], columns: list[str], format: str | None) -> None:
    """Reads rows as a table's, unless they hold lists or objects, which are read as those of a JSON file are."""
    first = (cell for _, record in records[:100] for cell in record.values())
    if not format and not any(isinstance(cell, list | dict) for cell in first):
        flat.read(source, records, columns)
        return
    own = source.reading.format
    for _, record in records:
        _join_labels(record)
    format = format or detection.records_format(records)
    turns = next((record["turns"] for _, record in records if record.get("turns")), None)
    if format == "native" and isinstance(turns, list):  # its turns may name their parts as chat messages do
        records, format = [(place, {"messages": row.pop("turns")} | row) for place, row in records], "chat"
    registry.read_records(source, records, format)
    source.reading.format = own


def _join_labels(record: dict[str, Any]) -> None:
    """Gives each of a list of texts its label, where a list of labels of the same length stands beside it."""
    key = chat.message_list(record) or "turns"
    texts = record.get(key)
    if isinstance(texts, list) and all(isinstance(text, str) for text in texts):
        for column, cell in record.items():
            is_parallel = isinstance(cell, list) and len(cell) == len(texts)
            if is_parallel and purpose_of(column) == "intent" and not has_text_column(record.keys() - {key}):
                record[key] = [{"text": text, "intent": label} for text, label in zip(texts, cell, strict=True)]
                del record[column]
                return


def write(dialogues: list[Dialogue]) -> Written:
    """Writes a row a turn. A column whose values have no one simple type is written as JSON."""
    records = list(flat_export.turn_records(dialogues))
    arrays, as_json = {}, []
    for column in flat_export.columns_of(records):
        cells = [record.get(column) for record in records]
        if (kind := _type_of(cells)) is None:
            cells, kind = [None if cell is None else to_json(cell) for cell in cells], pa.string()
            as_json.append(column)
        arrays[column] = pa.array(cells, kind)
    out = io.BytesIO()
    pq.write_table(pa.table(arrays, metadata={_OURS: json.dumps(as_json)}), out)
    return Written(out.getvalue())


def _type_of(cells: list[Any]) -> pa.DataType | None:
    kinds = set(map(type, cells)) - {type(None)} or {str}
    if kinds == {list} and all(isinstance(item, str) for cell in cells for item in cell or ()):
        return pa.list_(pa.string())
    if len(kinds) > 1 or (kinds == {int} and any(abs(cell or 0) >= 2**63 for cell in cells)):
        return None
    return _TYPES.get(kinds.pop())
