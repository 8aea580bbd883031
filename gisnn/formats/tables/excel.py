"""Excel workbooks."""

import io
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, time
from functools import cache
from itertools import islice
from typing import Any

from gisnn.errors import InputError
from gisnn.formats import limits
from gisnn.formats.json_records import Record
from gisnn.formats.source import Source
from gisnn.formats.tables.header import HEAD_ROWS, Row, find_header, is_filled, to_records
from gisnn.formats.values import Refusal, listed, shown
from gisnn.messages import Message

_ROWS = 1_048_576
_COLUMNS = 16_384
_CELL_CHARACTERS = 32_767
# A workbook writes what XML cannot hold as _xHHHH_, and escapes the underscore of a literal one.
_NEEDS_ESCAPE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")


def is_workbook(source: Source) -> bool:
    return "[Content_Types].xml" in source.archive.namelist()


def load(source: Source) -> tuple[list[Record], list[str]]:
    """The chosen sheet's rows as flat records, and its columns."""
    if not is_workbook(source):
        raise source.error(Message("it is not an Excel workbook. Save it as .xlsx or CSV."))
    with source.unpacking(Message("Excel workbook")), warnings.catch_warnings(action="ignore"):
        rows = list(_rows(source, _choose_sheet(source)))
    return to_records(source, rows, "row")


def _open(source: Source, *, results: bool) -> Any:
    from openpyxl import load_workbook

    return load_workbook(io.BytesIO(source.data), read_only=True, data_only=results, keep_links=False)


def _choose_sheet(source: Source) -> Any:
    sheets = {sheet.title: sheet for sheet in _open(source, results=False).worksheets}
    source.reading.sheets = list(sheets)
    if (wanted := source.options.sheet) is not None:
        if wanted not in sheets:
            raise source.error(
                Message(
                    "--sheet {wanted} is not among the sheets: {sheets}.", wanted=shown(wanted), sheets=listed(sheets)
                )
            )
        return sheets[wanted]
    if len(sheets) == 1:
        return next(iter(sheets.values()))
    heads = {title: list(islice(_rows(source, sheet), HEAD_ROWS)) for title, sheet in sheets.items()}
    filled = [title for title, head in heads.items() if head]
    tables = [title for title in filled if find_header(heads[title], source.options)] or filled
    if len(tables) > 1:
        raise source.error(
            Message("several sheets hold data: {tables}. Choose one with --sheet.", tables=listed(tables))
        )
    if len(filled) > 1:
        source.note(Message("Only the sheet {tables!r} is read. To read another, give --sheet.", tables=tables[0]))
    return sheets[(tables or list(sheets))[0]]


def _rows(source: Source, sheet: Any) -> Iterator[Row]:
    @cache
    def results() -> Iterator[tuple[int, Any]]:
        """The same rows with the saved results of formulas, which openpyxl gives only in a second pass."""
        computed = _open(source, results=True)[sheet.title]
        computed.reset_dimensions()
        return enumerate(computed.iter_rows(), 1)

    sheet.reset_dimensions()  # some writers declare a wrong size, which would cut rows off
    for number, cells in enumerate(sheet.iter_rows(), 1):
        if number > _ROWS or len(cells) > _COLUMNS:
            raise source.error(Message("it has more rows or columns than a worksheet holds."))
        if any(cell.data_type == "f" for cell in cells):
            saved = next(row for at, row in results() if at == number)
            cells = [
                old if new.value is None and new.data_type == "n" else new
                for old, new in zip(cells, saved, strict=True)
            ]
        texts = [_text_of(cell) for cell in cells]
        while texts and texts[-1] == "":
            texts.pop()
        if len(texts) > limits.COLUMNS:
            raise source.error(
                Message("it has more columns than the limit of {columns:,}.", columns=limits.COLUMNS),
                Message("row {number}", number=number),
            )
        if is_filled((number, texts)):
            yield number, texts


def _text_of(cell: Any) -> str | Refusal:
    """A cell as the text that its author sees."""
    value = cell.value
    if value is None:
        return ""
    if cell.data_type == "e":
        return Refusal(
            "the cell {coordinate} holds the error {value}. Correct it.", coordinate=cell.coordinate, value=shown(value)
        )
    if isinstance(value, str):
        from openpyxl.utils.escape import unescape

        return unescape(value) if "_x" in value else value
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, int | float) and value % 1 == 0 and abs(value) < 1e15:
        zeros = cell.number_format or ""
        return str(int(value)).zfill(0 if zeros.strip("0") else len(zeros))
    return str(value)


def write_rows(rows: Iterable[Sequence[Any]]) -> bytes:
    """Cells are strings or numbers. A string is stored as text, whatever it looks like."""
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    table = [[_escaped(cell) if isinstance(cell, str) else cell for cell in row] for row in rows]
    if len(table) > _ROWS:
        raise InputError(
            "A worksheet holds {rows:,} rows, and this needs {count:,}. Export as CSV.", rows=_ROWS, count=len(table)
        )
    workbook = Workbook(write_only=True)
    sheet = workbook.create_sheet("data")
    sheet.freeze_panes = "A2"

    def stored(value: Any) -> Any:
        if not isinstance(value, str) or value[:1] not in ("=", "#"):  # a formula or an error to openpyxl
            return None if value == "" else value
        cell = WriteOnlyCell(sheet, value)
        cell.data_type = "s"
        cell.quotePrefix = True  # so that it stays text when edited
        return cell

    for row in table:
        sheet.append([stored(value) for value in row])
    out = io.BytesIO()
    workbook.save(out)
    return out.getvalue()


def _escaped(text: str) -> str:
    escaped = _NEEDS_ESCAPE.sub(lambda found: f"_x{ord(found[0]):04X}_", text)
    if len(escaped) > _CELL_CHARACTERS:
        raise InputError(
            "{text} is longer than the {cell_characters:,} characters of a cell. Export as CSV.",
            text=shown(text),
            cell_characters=_CELL_CHARACTERS,
        )
    return escaped
