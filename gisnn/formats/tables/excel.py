"""Reads and writes Excel workbooks."""

import io
import re
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import date, time
from functools import cache, partial
from itertools import islice
from typing import Any, NamedTuple

from gisnn.errors import InputError
from gisnn.formats import limits
from gisnn.formats.source import Record, Source
from gisnn.formats.tables.header import HEAD_ROWS, Row, find_header, is_filled, to_records
from gisnn.formats.values import Refusal, listed, shown

_ROWS = 1_048_576
_COLUMNS = 16_384
_CELL_LENGTH = 32_767
# A workbook writes what XML cannot hold as _xHHHH_, and escapes the underscore of a literal one.
_NEEDS_ESCAPE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")
OLD_OFFICE = b"\xd0\xcf\x11\xe0"  # how .xls and .doc files begin, and a workbook with a password

_Sheet = Callable[[], Iterator[Row]]


class _Cell(NamedTuple):
    """A _Cell has what `_text_of` needs of an openpyxl cell."""

    value: Any
    data_type: str
    number_format: str
    coordinate: str = ""


def is_workbook(source: Source) -> bool:
    """Says whether a zip archive is a workbook, and refuses one that unpacks to too much."""
    return "[Content_Types].xml" in source.listing.namelist() and bool(source.archive)


def load(source: Source) -> tuple[list[Record], list[str]]:
    """Gives the chosen sheet's rows as flat records, and its columns."""
    is_old = source.data.startswith(OLD_OFFICE)
    if not is_old and not is_workbook(source):
        raise source.error("it is not an Excel workbook. Save it as .xlsx or CSV.")
    with source.unpacking("Excel workbook"), warnings.catch_warnings(action="ignore"):
        if is_old:
            sheets = _old_sheets(source)
        else:
            sheets = {one.title: partial(_rows, source, one) for one in _open(source, results=False).worksheets}
        rows = list(_choose_sheet(source, sheets)())
    return to_records(source, rows)


def _open(source: Source, *, results: bool) -> Any:
    from openpyxl import load_workbook

    return load_workbook(io.BytesIO(source.data), read_only=True, data_only=results, keep_links=False)


def _choose_sheet(source: Source, sheets: Mapping[str, _Sheet]) -> _Sheet:
    source.reading.sheets = list(sheets)
    if (wanted := source.options.sheet) is not None:
        if wanted not in sheets:
            raise source.error(
                "{--sheet} {name} is not among the sheets: {all}.", name=shown(wanted), all=listed(sheets)
            )
        return sheets[wanted]
    if len(sheets) == 1:
        return next(iter(sheets.values()))
    heads = {title: list(islice(sheet(), HEAD_ROWS)) for title, sheet in sheets.items()}
    filled = [title for title, head in heads.items() if head]
    tables = [title for title in filled if find_header(heads[title], source.options)] or filled
    if len(tables) > 1:
        raise source.error("several sheets hold data: {sheets}. Choose one with {--sheet}.", sheets=listed(tables))
    if len(filled) > 1:
        source.note("Only the sheet {sheet!r} is read. To read another, give {--sheet}.", sheet=tables[0])
    return sheets[(tables or list(sheets))[0]]


def _old_sheets(source: Source) -> Mapping[str, _Sheet]:
    """Gives the sheets of an .xls file, whose cells read as those of an .xlsx file do."""
    import xlrd

    try:
        book = xlrd.open_workbook(file_contents=source.data, formatting_info=True, logfile=io.StringIO())
    except xlrd.XLRDError:
        raise source.error(
            "it is an Office file with a password, or not a workbook. Save it as .xlsx without one, or as CSV."
        ) from None

    def cell_of(cell: Any, row: int, column: int) -> _Cell:
        value, style = cell.value, book.format_map.get(book.xf_list[cell.xf_index].format_key)
        if cell.ctype == xlrd.XL_CELL_ERROR:
            return _Cell(xlrd.error_text_from_code.get(value), "e", "", xlrd.cellname(row, column))
        if cell.ctype == xlrd.XL_CELL_DATE:
            moment = xlrd.xldate_as_datetime(value, book.datemode)
            value = moment.time() if value < 1 else moment
        return _Cell(
            bool(value) if cell.ctype == xlrd.XL_CELL_BOOLEAN else value, "", style.format_str if style else ""
        )

    def rows(sheet: Any) -> Iterator[Row]:
        for row, cells in enumerate(sheet.get_rows()):
            texts = [_text_of(cell_of(cell, row, column)) for column, cell in enumerate(cells)]
            if is_filled((row + 1, texts)):
                yield row + 1, texts

    return {sheet.name: partial(rows, sheet) for sheet in book.sheets()}


def _rows(source: Source, sheet: Any) -> Iterator[Row]:
    @cache
    def results() -> Iterator[tuple[int, Any]]:
        """Gives the same rows with the saved results of formulas, which openpyxl gives only in a second pass."""
        computed = _open(source, results=True)[sheet.title]
        computed.reset_dimensions()
        return enumerate(computed.iter_rows(), 1)

    sheet.reset_dimensions()  # some writers declare a wrong size, which would cut rows off
    for number, cells in enumerate(sheet.iter_rows(), 1):
        if number > _ROWS or len(cells) > _COLUMNS:
            raise source.error("it has more rows or columns than a worksheet holds.")
        if any(cell.data_type == "f" for cell in cells):
            pairs = zip(cells, next(saved for at, saved in results() if at == number), strict=True)
            cells = [old if new.value is None and new.data_type == "n" else new for old, new in pairs]
        texts = [_text_of(cell) for cell in cells]
        while texts and texts[-1] == "":
            texts.pop()
        if len(texts) > limits.COLUMNS:
            raise source.error("it has more columns than the limit of {limit:,}.", limit=limits.COLUMNS, at=number)
        if is_filled((number, texts)):
            yield number, texts


def _text_of(cell: Any) -> str | Refusal:
    """Gives a cell as the text that its author sees."""
    value = cell.value
    if value is None:
        return ""
    if cell.data_type == "e":
        return Refusal("the cell {cell} holds the error {value}. Correct it.", cell=cell.coordinate, value=shown(value))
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
    """Writes strings and numbers. A string is stored as text, whatever it looks like."""
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    table = [[_escaped(cell) if isinstance(cell, str) else cell for cell in row] for row in rows]
    if (n := len(table)) > _ROWS:
        raise InputError("A worksheet holds {rows:,} rows, and this needs {n:,}. Export as CSV.", rows=_ROWS, n=n)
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
    if len(escaped) > _CELL_LENGTH:
        raise InputError(
            "{text} is longer than the {limit:,} characters of a cell. Export as CSV.",
            text=shown(text),
            limit=_CELL_LENGTH,
        )
    return escaped
