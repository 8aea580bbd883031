"""Reads CSV and TSV, and writes CSV."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

from gisnn.formats import limits
from gisnn.formats.reading import worded
from gisnn.formats.source import Record, Source
from gisnn.formats.tables.columns import choose_columns, has_text_column, plain_name
from gisnn.formats.tables.header import HEAD_ROWS, SURPLUS, Header, Row, find_header, is_filled, texts_in, to_records
from gisnn.formats.values import Refusal

_DELIMITERS = (",", "\t", ";", "|", "，")
_NO_DELIMITER = "\x1f"
_HEAD_CHARACTERS = 100_000
# A spreadsheet runs a cell that starts like this, unless an apostrophe comes first. Apostrophes that
# are already there get one more, so that reading can always take exactly one off.
_FORMULA = re.compile(r"'*[=+\-@\t\r]")


def _head(source: Source, delimiter: str) -> list[Row]:
    """Gives the first rows, a line each, so that a stray quote in a title cannot hide the header."""
    split = (next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), []) for line in _first_lines(source))
    rows: Iterator[Row] = enumerate(split, 1)
    return list(islice(filter(is_filled, rows), HEAD_ROWS + (source.options.header_row or 0)))


def _sniff(source: Source) -> tuple[str, list[Row], Header | None]:
    """Finds the delimiter that shows the most column names, else the one that splits the most rows alike."""
    given = source.options.delimiter
    candidates = []
    for delimiter in [{"tab": "\t", "\\t": "\t"}.get(given, given)] if given else _DELIMITERS:
        head = _head(source, delimiter)
        header = find_header(head, source.options)
        widths = Counter(width for row in head if (width := len(texts_in(row))) > 1)
        alike = max(widths.values(), default=0) if delimiter != "，" else 0
        splits_header = header is not None and len(texts_in(head[header.position])) > 1
        rank = (header.known if header else 0, splits_header, alike, delimiter == "\t")
        candidates.append((rank, delimiter, head, header))
    _, delimiter, head, header = max(candidates, key=lambda candidate: candidate[0])
    if header and not given and delimiter not in _first_lines(source)[head[header.position][0] - 1]:
        delimiter = _NO_DELIMITER  # one column, whose texts may hold any punctuation
    return delimiter, head, header


def _first_lines(source: Source) -> list[str]:
    return re.split(r"\r\n?|\n", source.text[:_HEAD_CHARACTERS])


def has_header(source: Source) -> bool:
    _, head, header = _sniff(source)
    if header is None or header.known > 1:
        return header is not None
    names = texts_in(head[0])
    return header.position == 0 and (len(names) > 1 or has_text_column(names))


def has_columns(source: Source) -> bool:
    """Says whether headerless lines look like a table and not like sentences that happen to hold commas."""
    if sum(len(texts_in(row)) > 1 for row in _head(source, "\t")) > 1:
        return True
    delimiter, head, _ = _sniff(source)
    rows = [cells for row in head if len(cells := texts_in(row)) > 1]
    labelled = delimiter == "\t" or any(len({cells[end] for cells in rows}) < len(rows) for end in (0, -1))
    return delimiter != "，" and len(rows) == len(head) and labelled


def load(source: Source) -> tuple[list[Record], list[str]]:
    """Gives the file's rows as flat records, and its columns."""
    delimiter, head, header = _sniff(source)
    header_line = head[header.position][0] if header else 1
    # Spaces round the names in the header show that the writer pads cells; otherwise spaces are text.
    names = _first_lines(source)[header_line - 1].split(delimiter) if header else []
    padded = any(name != name.strip() for name in names)
    rows = [row for row in head if row[0] < header_line]
    rows += filter(is_filled, _rows(source, delimiter, header_line, padded=padded))
    records, columns = to_records(source, rows)
    _rejoin_texts(source, records, columns, delimiter)
    return records, columns


def _rejoin_texts(source: Source, records: list[Record], columns: list[str], delimiter: str) -> None:
    """Repairs rows whose text holds the delimiter without quotes, where no other reading fits.

    The text must be the only column of free text, and the intent after it must prove the alignment.
    """
    rows = [(place, record) for place, record in records if isinstance(record, dict)]
    split = [(place, record) for place, record in rows if SURPLUS in record]
    if not split:
        return
    chosen = choose_columns(source, columns, {})
    text, intent = chosen["text"], chosen["intent"]
    others = [column for column in columns if column not in chosen.values()]
    if not text or intent not in columns[columns.index(text) :]:
        return
    if not all(plain_name(column).endswith("id") for column in others):
        return
    intents = {record[intent].strip() for _, record in rows if SURPLUS not in record} - {""}
    start = columns.index(text)
    for place, record in split:
        cells = record[SURPLUS].cells
        end = start + 1 + len(cells) - len(columns)
        joined = [*cells[:start], delimiter.join(cells[start:end]), *cells[end:]]
        whole = dict(zip(columns, joined, strict=True))
        if whole[intent].strip() in intents and intents.isdisjoint(map(str.strip, cells[start + 1 : end])):
            del record[SURPLUS]
            record.update(whole)
            source.note_count("Texts that hold {mark!r} without quotes, read as one cell", place, mark=delimiter)


def _rows(source: Source, delimiter: str, first_line: int, *, padded: bool) -> Iterator[Row]:
    csv.field_size_limit(limits.FILE_BYTES)
    reader = csv.reader(
        islice(io.StringIO(source.text, newline=""), first_line - 1, None),
        delimiter=delimiter,
        quoting=csv.QUOTE_NONE if source.options.literal_quotes else csv.QUOTE_MINIMAL,
        skipinitialspace=padded,
        strict=not padded,
    )
    while True:
        number = first_line + reader.line_num
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error:
            cause = worded(
                "a quoted cell is not closed properly. If quotes are part of the text, give {--literal-quotes}."
            )
            if first_line + reader.line_num > number + 1:  # it swallowed the rows below it
                raise source.error(cause, at=number) from None
            yield number, Refusal(cause)
            continue
        if padded:
            cells = [cell.strip() for cell in cells]
        yield number, [cell[1:] if cell[:1] == "'" and _FORMULA.match(cell) else cell for cell in cells]


def write_rows(rows: Iterable[Sequence[Any]]) -> bytes:
    """Writes strings and numbers. The byte-order mark is what makes Excel read the file as UTF-8."""
    out = io.StringIO()
    writer = csv.writer(out, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    for row in rows:
        writer.writerow(f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell for cell in row)
    return out.getvalue().encode("utf-8-sig")
