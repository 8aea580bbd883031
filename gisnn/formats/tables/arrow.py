"""Turns an Arrow table, as a Parquet file or a data frame gives it, into records like those of a JSON file."""

import math
from collections.abc import Callable
from datetime import date, time
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from gisnn.formats import limits
from gisnn.formats.source import Record, Source
from gisnn.formats.tables.header import distinct
from gisnn.formats.values import listed

if TYPE_CHECKING:
    from pandas import DataFrame

_Convert = Callable[[Any], Any]
_PANDAS_INDEX = "__index_level_"


def from_frame(frame: "DataFrame") -> pa.Table:
    """Gives a frame's columns, and its index where that has a name. A column of mixed types becomes text."""
    named = [name for name in frame.index.names if name is not None and name not in frame.columns]
    frame = frame.reset_index(named) if named else frame
    arrays = []
    for _, column in frame.items():
        try:
            arrays.append(pa.array(column, from_pandas=True))
        except (pa.ArrowException, OverflowError):
            arrays.append(pa.array(column.map(str, na_action="ignore"), pa.string(), from_pandas=True))
    return pa.table(arrays, [str(name) for name in frame.columns])


def to_records(source: Source, table: pa.Table, features: dict[str, Any]) -> tuple[list[Record], list[str]]:
    """Gives the rows and the columns' names. `features` describes columns as Hugging Face datasets do."""
    if table.num_columns > limits.COLUMNS:
        raise source.error("it has more columns than the limit of {limit:,}.", limit=limits.COLUMNS)
    columns, binary = {}, []
    for name, column in zip(distinct(table.column_names), table.columns, strict=True):
        if _holds_bytes(column.type):
            binary.append(name)
        elif not name.startswith(_PANDAS_INDEX):
            convert = _converter(column.type, features.get(name))
            cells = column.to_pylist()
            columns[name] = [None if cell is None else convert(cell) for cell in cells] if convert else cells
    if binary:
        source.note("Columns that hold bytes, such as audio, are left out: {columns}.", columns=listed(binary))
    names = list(columns)
    rows = enumerate(zip(*columns.values(), strict=True), 1)
    return [(number, dict(zip(names, row, strict=True))) for number, row in rows], names


def _holds_bytes(kind: pa.DataType) -> bool:
    if pa.types.is_dictionary(kind):
        return _holds_bytes(kind.value_type)
    return "binary" in str(kind).partition("<")[0] or any(_holds_bytes(field.type) for field in _fields(kind))


def _fields(kind: pa.DataType) -> list[pa.Field]:
    return [kind.field(at) for at in range(kind.num_fields)]


def _converter(kind: pa.DataType, feature: Any) -> _Convert | None:
    """Gives the function that makes a JSON value of a cell that is not null, or None if the cell is one already."""
    types, described = pa.types, feature if isinstance(feature, dict) else {}
    if types.is_dictionary(kind):
        return _converter(kind.value_type, feature)
    if types.is_integer(kind) and described.get("_type") == "ClassLabel" and isinstance(described.get("names"), list):
        names = dict(enumerate(described["names"]))
        return lambda number: names.get(number, number)  # -1, for no label, stays
    if types.is_floating(kind):
        return lambda number: None if math.isnan(number) else float(number)
    if types.is_map(kind):
        item = _for_any(_converter(kind.item_type, None))
        return lambda pairs: {str(key): item(value) for key, value in pairs}
    if types.is_struct(kind):
        return _struct_converter(kind, described)
    if types.is_nested(kind) and kind.num_fields == 1:
        inner = feature[0] if isinstance(feature, list) and feature else described.get("feature", feature)
        item = _for_any(_converter(kind.field(0).type, inner))
        return lambda items: list(map(item, items))
    is_text = types.is_string(kind) or types.is_large_string(kind)
    return None if is_text or types.is_integer(kind) or types.is_boolean(kind) else _as_text


def _struct_converter(kind: pa.DataType, described: dict[str, Any]) -> _Convert:
    """Hugging Face stores a sequence of objects as an object of equally long lists, which this turns back."""
    features = described.get("feature") if described.get("_type") == "Sequence" else described
    features = features if isinstance(features, dict) else {}
    parts = {field.name: _for_any(_converter(field.type, features.get(field.name))) for field in _fields(kind)}

    def convert(value: dict[str, Any]) -> Any:
        value = {key: parts[key](part) for key, part in value.items() if part is not None}
        lengths = {len(part) if isinstance(part, list) else None for part in value.values()}
        if described and len(lengths) == 1 and None not in lengths:
            return [dict(zip(value, row, strict=True)) for row in zip(*value.values(), strict=True)]
        return value

    return convert


def _for_any(convert: _Convert | None) -> _Convert:
    return lambda value: convert(value) if convert and value is not None else value


def _as_text(value: Any) -> str:
    return value.isoformat() if isinstance(value, date | time) else str(value)
