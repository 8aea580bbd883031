"""Finds a table's columns of clips and of alternatives, and reads their cells as a turn's `audio` and `nbest`."""

import re
from typing import Any

from gisnn.formats import values
from gisnn.formats.audio.keys import AUDIO, NBEST, OTHER_SHAPE, texts_in
from gisnn.formats.audio.paths import plain_path, suffix_of
from gisnn.formats.reading import NO_COLUMN
from gisnn.formats.source import Record, Source
from gisnn.formats.tables.columns import find_column, plain_name

# These are names as `plain_name` gives them. A column named so holds clips only if its cells look like their files.
_AUDIO = re.compile(
    r"(user|query|asr)?(audio|wave?|voice|speech|record(ing)?|clip|sound)(file)?(path|name|url|uri|link)?"
    r"|(file)?(path|name)|file|(用户)?(音频|录音|语音)(文件)?(路径|地址|链接|名称?|url)?|文件(路径|名称?)?"
)
_NBEST = re.compile(r"(?:asr)?(?:nbest(?:list|results?)?|alternatives?|hypothes[ie]s)|识别候选|候选识别结果|候选文本")
_NUMBERED = re.compile(rf"(?:{_NBEST.pattern})\.?(\d{{1,3}})")
_ROWS_POLLED = 2_000
_SEPARATORS = ("\n", "|", "｜", "\t")
_PUNCTUATION = (";", "；", ",", "，", "、", "/")
_NUMBER = re.compile(r"[\d.]+")


class AudioColumns:
    """AudioColumns knows which columns become a turn's `audio` and `nbest`. In most tables `used` is empty."""

    def __init__(self, source: Source, records: list[Record], columns: list[str], text: str) -> None:
        """`columns` are those that have no other purpose, and `text` is the one that has the turn's text."""
        self.source, self.text = source, text
        self.rows = [record for _, record in records if isinstance(record, dict)] if self._may_have(columns) else []
        options = source.options
        self.audio = self._given(columns, options.audio_column, "--audio-column") or []
        self.nbest = self._given(columns, options.nbest_column, "--nbest-column") or []
        if options.audio_column is None:
            self.audio = self._guess_audio(columns)
        if options.nbest_column is None:
            self.nbest = self._guess_nbest(columns)
        self.used = {*self.audio, *self.nbest}
        self.separator = self._separator() if len(self.nbest) == 1 else None
        chosen = {"audio_column": self.audio, "nbest_column": self.nbest}
        source.reading.mapping |= {option: ",".join(own) for option, own in chosen.items() if own}

    def read(self, record: dict[str, Any], meta: dict[str, Any]) -> None:
        """Adds a row's `audio` and `nbest` to its metadata."""
        for key, columns in ((AUDIO, self.audio), (NBEST, self.nbest)):
            if columns and key in meta:  # Another column has the name, and is told apart as a repeated one is.
                meta[f"{key} (2)"] = meta.pop(key)
        if self.audio and _is_filled(cell := record.get(self.audio[0])):
            meta[AUDIO] = cell.strip() if isinstance(cell, str) else cell
            if not isinstance(cell, str):
                self.source.note_count(OTHER_SHAPE[AUDIO])
        cells = [cell for column in self.nbest if _is_filled(cell := record.get(column))]
        if cells and self.nbest[1:]:
            meta[NBEST] = [str(cell).strip() for cell in cells]
        elif cells:
            meta[NBEST] = self._texts(cells[0])

    def _texts(self, cell: Any) -> Any:
        if (texts := texts_in(cell)) is not None:
            return texts
        if _is_plain(cell):
            return [text.strip() for text in (cell.split(self.separator) if self.separator else [cell]) if text.strip()]
        self.source.note_count(OTHER_SHAPE[NBEST])
        return cell

    def _may_have(self, columns: list[str]) -> bool:
        patterns = (_AUDIO, _NBEST, _NUMBERED)
        named = any(pattern.fullmatch(plain_name(column)) for column in columns for pattern in patterns)
        return named or bool(self.source.options.nbest_column)

    def _given(self, columns: list[str], wanted: str | None, option: str) -> list[str] | None:
        if wanted is None or (wanted.casefold() in ("", NO_COLUMN) and wanted not in columns):
            return None
        names = [wanted] if wanted in columns or option == "--audio-column" else values.split_commas(wanted)
        return [find_column(self.source, self.source.reading.columns, name, option) for name in names]

    def _guess_audio(self, columns: list[str]) -> list[str]:
        named = [column for column in columns if _AUDIO.fullmatch(plain_name(column))]
        fitting = [column for column in named if self._names_clips(column)]
        own = [column for column in named if plain_name(column) == AUDIO]
        return ([column for column in own if column in fitting] or fitting or own)[:1]

    def _names_clips(self, column: str) -> bool:
        cells = self._cells(column)
        return 2 * sum(isinstance(cell, str) and bool(suffix_of(plain_path(cell.strip()))) for cell in cells) > len(
            cells
        )

    def _guess_nbest(self, columns: list[str]) -> list[str]:
        named = [column for column in columns if _NBEST.fullmatch(plain_name(column))]
        if own := [column for column in named if plain_name(column) == NBEST]:
            return own[:1]
        numbered = sorted((int(found[1]), one) for one in columns if (found := _NUMBERED.fullmatch(plain_name(one))))
        listing = [
            column for column in named if any(map(texts_in, self._cells(column))) or "nbest" in plain_name(column)
        ]
        return [column for _, column in numbered] or listing[:1] or [one for one in named if not one.isascii()][:1]

    def _separator(self) -> str | None:
        """Gives what parts the alternatives in a cell. Punctuation does if many cells, and few texts, have it."""
        plain = [cell for cell in self._cells(self.nbest[0]) if _is_plain(cell)]
        texts = [str(text) for text in self._cells(self.text)] if plain else []
        for mark in (*_SEPARATORS, *_PUNCTUATION):
            count = sum(mark in cell for cell in plain)
            is_telling = 4 * count >= len(plain) and count > 2 * sum(mark in text for text in texts)
            if count and (mark in _SEPARATORS or is_telling):
                return mark
        return None

    def _cells(self, column: str) -> list[Any]:
        cells = (cell for row in self.rows if _is_filled(cell := row.get(column)))
        return [cell for cell, _ in zip(cells, range(_ROWS_POLLED), strict=False)]


def _is_filled(cell: Any) -> bool:
    return not values.is_blank(cell) and not values.is_null(cell)


def _is_plain(cell: Any) -> bool:
    """Says whether a cell is words, and neither a structure nor a count."""
    return isinstance(cell, str) and not cell.lstrip().startswith(("[", "{")) and not _NUMBER.fullmatch(cell.strip())
