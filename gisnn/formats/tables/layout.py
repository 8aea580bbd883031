"""Settles what a table's columns hold where their names leave it open, and points out the unused ones."""

from collections import Counter
from itertools import pairwise

from gisnn.formats import limits, values
from gisnn.formats.audio.columns import AudioColumns
from gisnn.formats.source import Record, Source
from gisnn.formats.tables import ordering, speakers
from gisnn.formats.tables.columns import (
    Chosen,
    choose_wide_columns,
    may_hold_labels,
    may_join_rows,
    plain_name,
)
from gisnn.formats.values import listed, shown
from gisnn.messages import Message

# Prefixes of a column that holds the dialogue's metadata, and of one whose bare name would be misread.
DIALOGUE_PREFIX = "dialogue."
TURN_PREFIX = "meta."
HISTORY_NAMES = ("history", "context", "历史", "上文", "上下文")
_ROWS_POLLED = 2_000


class Layout:
    """A Layout says what each column holds, and whether the rows join into dialogues."""

    def __init__(self, source: Source, records: list[Record], columns: list[str], chosen: Chosen) -> None:
        self.source, self.records, self.columns, self.chosen = source, records, columns, chosen
        self.wide = choose_wide_columns(source, columns, chosen["text"])
        if not self.wide and not chosen["text"]:
            names = listed(columns)
            raise source.error(
                "no column has a usual name for the text. Choose with {--text-column}: {all}.", all=names
            )
        if not chosen["intent"] and source.options.intent_column is None:
            if chosen["target"] and not chosen["turn"] and source.options.target_column is None:
                raise source.error(
                    "the column {column!r} may hold the intent, or say which turns are samples. Give it as "
                    "{--intent-column} or as {--target-column}.",
                    column=chosen["target"],
                )
            source.note("No column has a usual name for the intent. If there is one, give {--intent-column}.")
        self._find_history()
        self._find_speaker()
        self.grouped = bool(chosen["dialogue"]) and not self.wide
        if not chosen["dialogue"] and source.options.dialogue_column is None:
            chosen["dialogue"] = self._id_column()
            self.grouped = not self.wide and self._repeats(chosen["dialogue"])
        source.reading.mapping |= {"dialogue_column": chosen["dialogue"], "wide_columns": ",".join(self.wide) or None}
        if not self.grouped:
            chosen["turn"] = None
        if not chosen["intent"]:
            chosen["annotator"] = None
        self.used = {*chosen.values(), *self.wide}
        free = [column for column in columns if column not in self.used]
        self.audio = AudioColumns(source, records, free, chosen["text"] or self.wide[-1])
        self.used |= self.audio.used
        if not self.grouped and not self.wide:
            self._note_unused_id()
        self._note_unused()
        ordering.note_serials(source, cells := self._cells(chosen["time"]))
        times = [(place, time) for place, time in cells if isinstance(time, str)]
        sorts_by_time = self.grouped and not chosen["turn"] and self._repeats(chosen["dialogue"])
        self.date_order = ordering.settle_date_order(source, times, needed=sorts_by_time)

    def _cells(self, column: str | None) -> list[Record]:
        if column is None:
            return []
        cells = ((place, record.get(column)) for place, record in self.records if isinstance(record, dict))
        return [(place, cell) for place, cell in cells if not values.is_blank(cell)]

    def _repeats(self, column: str | None) -> bool:
        counts = Counter(str(cell).strip() for _, cell in self._cells(column) if not values.is_null(cell))
        return max(counts.values(), default=0) > 1

    def _distinct(self, column: str) -> set[str]:
        """Gives the values in the column's first cells, which are enough to tell what it holds."""
        head = (record.get(column) for _, record in self.records[:_ROWS_POLLED] if isinstance(record, dict))
        return {str(cell).strip() for cell in head if not values.is_blank(cell)}

    def _find_speaker(self) -> None:
        """Takes a column with a rarer name for the speaker where its values bear that out."""
        options, chosen = self.source.options, self.chosen
        if not chosen["speaker"] and options.speaker_column is None and not self.wide:
            free = (column for column in self.columns if column not in chosen.values())
            if column := next((one for one in free if self._shows_speakers(one)), None):
                chosen["speaker"] = self.source.reading.mapping["speaker_column"] = column
                self.source.note(
                    "{column!r} is read as the speaker. If it is not, give {--speaker-column none}.", column=column
                )
        self.speaker_of = speakers.reader(chosen["speaker"] or "", options.user_speakers)

    def _shows_speakers(self, column: str) -> bool:
        if not speakers.is_named_so(column):
            return False
        if not self.source.options.user_speakers and not speakers.are_known(column, self._distinct(column)):
            return False
        if not speakers.is_direction(column):
            return True
        # A call has a direction too, but then all of its turns share it.
        dialogue = self.chosen["dialogue"] or ""
        rows = (record for _, record in self.records if isinstance(record, dict) and dialogue in record)
        pairs = {(str(row[dialogue]), str(row.get(column))) for row in rows}
        return len(pairs) > len({name for name, _ in pairs})

    def _note_unused(self) -> None:
        """Points out the columns that look as if they held the speaker or a label, and that nobody has ruled out."""
        options = self.source.options
        for column in self.columns:
            if column in self.used or column.startswith((DIALOGUE_PREFIX, TURN_PREFIX)):
                continue
            if may_hold_labels(column):
                if options.intent_column is None and self._distinct(column):
                    self.source.note(
                        "{column!r} is kept as metadata. If it holds the intent, choose it with {--intent-column}.",
                        column=column,
                    )
            elif self._may_be_speaker(column):
                self.source.note(
                    "Every turn is read as the user's, but {column!r} may say who speaks. If it does, choose it with "
                    "{--speaker-column}.",
                    column=column,
                )

    def _may_be_speaker(self, column: str) -> bool:
        is_open = not self.chosen["speaker"] and self.source.options.speaker_column is None and not self.wide
        return is_open and speakers.may_be(column, self._distinct(column))

    def _note_unused_id(self) -> None:
        """Points out a column that is named like an id and that joins neighbouring rows, but not most of them."""
        for column in self.columns:
            if column not in self.used and may_join_rows(column):
                cells = [str(cell) for _, cell in self._cells(column) if not values.is_null(cell)]
                joined = sum(one == other for one, other in pairwise(cells))
                if joined and 10 * joined >= len(cells) and len(set(cells)) * limits.DIALOGUE_TURNS / 20 >= len(cells):
                    self.source.note(
                        "Each row is read as a dialogue of its own, but {column!r} may join them. If it does, choose "
                        "it with {--dialogue-column}.",
                        column=column,
                    )

    def _find_history(self) -> None:
        """Looks for a list of earlier turns beside the text, which makes each record a dialogue."""
        history = next((column for column in self.columns if plain_name(column) in HISTORY_NAMES), None)
        text = self.chosen["text"]
        if not history or not text or self.chosen["dialogue"] or self.source.options.wide_columns is not None:
            return
        if all(isinstance(cell, list) for _, cell in self._cells(history)):
            self.wide = [history, text]
        else:
            both = {"key": history, "columns": f"{history},{text}"}
            self.source.note("{key!r} is kept as metadata. To read it: {--wide-columns} {columns}.", **both)

    def _id_column(self) -> str | None:
        """Gives the column named `id`, after checking whether it numbers the rows or the dialogues."""
        column = next((column for column in self.columns if plain_name(column) == "id"), None)
        column = None if column in self.chosen.values() else column
        of_turns = self.chosen["turn"] or self.chosen["speaker"]
        repeats = self._repeats(column)
        if self.wide or repeats == bool(of_turns) or len(self.records) == 1:
            return column
        sign = Message("there is a column {column}", column=shown(of_turns))
        if repeats:
            sign = Message("values repeat in {column!r}", column=column)
        raise self.source.error(
            "{sign}, so rows may be turns of one dialogue. Choose the column that joins them with {--dialogue-column} "
            "({columns}), or give {--dialogue-column none}.",
            sign=sign,
            columns=listed(self.columns),
        )
