"""Finds the header of a CSV file or a worksheet, and names the cells under it."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from gisnn.formats import limits
from gisnn.formats.reading import ReadOptions
from gisnn.formats.source import Record, Source
from gisnn.formats.tables.columns import count_known, has_text_column, plain_name
from gisnn.formats.values import Refusal, is_blank, listed
from gisnn.messages import Message, sentences

# A row's number in the file, and its cells. A Refusal stands for an unreadable row or cell.
Row = tuple[int, list[Any] | Refusal]
HEAD_ROWS = 30
SURPLUS = ""  # the key under which a record keeps its Surplus; no column has this name


class Surplus(Refusal):
    """A Surplus refuses a row that has more cells than the header."""

    def __init__(self, cells: list[Any], width: int) -> None:
        cause = Message("the row has {count} cells but the header has {width}.", count=len(cells), width=width)
        fix = Message("Put a text that holds the delimiter in quotes, or name the extra column.")
        super().__init__(sentences([cause, fix]))
        self.cells = cells


class Header(NamedTuple):
    position: int  # among the rows that are not blank
    known: int  # how many of its cells read as column names


def is_filled(row: Row) -> bool:
    return isinstance(row[1], Refusal) or not all(map(is_blank, row[1]))


def texts_in(row: Row) -> list[str]:
    return [] if isinstance(row[1], Refusal) else [str(cell) for cell in row[1] if not is_blank(cell)]


def find_header(head: Sequence[Row], options: ReadOptions) -> Header | None:
    """Finds the row with the most column names. One name is enough only if the rows above are narrower."""
    best, widest = None, 0
    for position, row in enumerate(head):
        cells = texts_in(row)
        known = count_known(cells, options)
        if options.header_row is not None:
            if row[0] == options.header_row:
                return Header(position, known)
        elif known > (best.known if best else 0) and (known > 1 or len(cells) > widest):
            best = Header(position, known)
            if known > 1 or (len(cells) > 1 and has_text_column(cells)):
                break
        widest = max(widest, len(cells))
    return best


def to_records(source: Source, rows: list[Row]) -> tuple[list[Record], list[str]]:
    """Gives the rows under the header as flat records, and the names of the columns."""
    options = source.options
    if not rows:
        raise source.error("it holds no dialogues.")
    if options.header_row == 0:
        widths = Counter(len(cells) for _, cells in rows if isinstance(cells, list))
        names, start = [""] * max(widths, key=widths.__getitem__, default=1), 0
    else:
        header = find_header(rows if options.header_row else rows[:HEAD_ROWS], options)
        if header is None:
            raise _no_header(source, rows[0])
        number, cells = rows[header.position]
        if isinstance(cells, Refusal):
            raise source.error(cells.message, at=number)
        names, start = [str(cell).strip() for cell in cells], header.position + 1
        while not names[-1]:
            names.pop()
        if header.position:
            source.note("The header is in {place}; what stands above it is left out.", place=source.where(number))
    if len(names) > limits.COLUMNS:
        raise source.error("it has more columns than the limit of {limit:,}.", limit=limits.COLUMNS)
    columns = distinct(names) if any(names) or len(names) > 1 else ["text"]
    return list(_named(source, rows[start:], names, columns)), columns


def _no_header(source: Source, first: Row) -> Exception:
    if row := source.options.header_row:
        unit = Message("row") if source.has_rows else Message("line")
        return source.error("{--header-row} {row} names no {unit} that has cells.", row=row, unit=unit)
    number, cells = first
    if isinstance(cells, Refusal):
        return source.error(cells.message, at=number)
    source.reading.columns = distinct([str(cell).strip() for cell in cells[: limits.COLUMNS]])
    return source.error(
        "none of {columns} is a usual column name. If this is the header, choose with {--text-column} and "
        "{--intent-column}. If there is no header, give {--header-row} 0 and the columns by number, as in "
        "{--text-column} 1 {--intent-column} 2. If each line is an utterance, give {--format text}.",
        columns=listed(source.reading.columns, 8),
        at=number,
    )


def distinct(names: list[str]) -> list[str]:
    """Gives each column a name of its own, by adding its number to one that is empty or repeated."""
    columns: dict[str, None] = {}
    for number, name in enumerate(names, 1):
        column = name or str(number)
        while column in columns:
            column = f"{column} ({number})"
        columns[column] = None
    return list(columns)


def _named(source: Source, rows: list[Row], names: list[str], columns: list[str]) -> Iterable[Record]:
    width = len(columns)
    header = [plain_name(name) for name in names]
    first = names[0] if width > 1 else None  # under a lone column, its name is also an utterance
    for place, cells in rows:
        if isinstance(cells, Refusal):
            yield place, cells
            continue
        if str(cells[0]).strip('\ufeff "') == first and [plain_name(str(c)) for c in cells[1:width]] == header[1:]:
            source.note_count("Repeats of the header left out")
            continue
        record = dict(zip(columns, cells, strict=False))
        if len(cells) < width:
            record |= dict.fromkeys(columns[len(cells) :], "")
            if not source.has_rows:  # a worksheet does not store the empty cells at the end of a row
                source.note_count(
                    "Rows with fewer cells than the header, whose last columns are taken as empty", at=place
                )
        elif not all(map(is_blank, cells[width:])):
            record[SURPLUS] = Surplus(cells, width)
        yield place, record
