"""Builds dialogues from flat records: the rows of a table, or JSON objects with a turn each."""

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from gisnn.dialogue import Dialogue, Label, Split, Turn
from gisnn.formats import limits, native, values
from gisnn.formats.json_records import parse_json
from gisnn.formats.labels import intent_of, is_plain
from gisnn.formats.source import Place, Record, Source
from gisnn.formats.spans import OTHER_SHAPE, SPANS, cell_spans
from gisnn.formats.tables import ordering
from gisnn.formats.tables.columns import choose_columns
from gisnn.formats.tables.layout import DIALOGUE_PREFIX, TURN_PREFIX, Layout
from gisnn.formats.times import standard_time
from gisnn.formats.tools.annotators import ANNOTATIONS, gather_labels
from gisnn.formats.tools.spans import Marked
from gisnn.formats.values import Refusal, listed, shown
from gisnn.messages import Message


class _Row(NamedTuple):
    turns: list[Turn]  # several in a wide table
    split: Split | None
    dialogue_meta: dict[str, Any]
    position: int  # among the file's records


@dataclass(slots=True)
class _Group:
    place: Place
    id: str | None
    rows: list[_Row] = field(default_factory=list)
    refused: bool = False


def keys_of(source: Source, records: list[Record]) -> list[str]:
    keys = list({key: None for _, record in records if isinstance(record, dict) for key in record})
    if len(keys) > limits.COLUMNS:
        raise source.error("its records have more keys than the limit of {limit:,}.", limit=limits.COLUMNS)
    return [key for key in keys if key.isprintable()]


def read(source: Source, records: list[Record], columns: list[str] | None = None, **known: str) -> None:
    """Adds the dialogues in `records`. `known` gives the column of a purpose where the format fixes it.

    The cells of a `known` intent column are exact names. Those of any other go through `intent_of`.
    """
    if columns is None:
        columns = keys_of(source, records)
    if not columns:
        for place, record in records:
            with source.record(place):
                values.as_text(values.as_object(record, "a record").get("text"))
        return
    chosen = choose_columns(source, columns, known)
    if (intent := chosen["intent"]) and intent != known.get("intent"):
        _read_labels(source, records, intent)
    if intent and (annotator := chosen["annotator"]):
        has_identity = bool(chosen["turn"] or {"id", "_input_hash"} & set(columns))
        records = gather_labels(source, records, intent=intent, annotator=annotator, merge=has_identity)
    _Table(source, records, Layout(source, records, columns, chosen)).read()


def _read_labels(source: Source, records: list[Record], column: str) -> None:
    """Replaces each cell of the column with its intent, or with the Refusal of it."""
    rows = [record for _, record in records if isinstance(record, dict) and column in record]
    cells = {cell.strip() for record in rows if isinstance(cell := record[column], str)}
    plain = {cell for cell in cells if is_plain(source, cell)}
    for record in rows:
        cell = record[column]
        if not isinstance(cell, Refusal) and not (isinstance(cell, str) and cell in plain):
            try:
                record[column] = intent_of(source, cell, cells)
            except Refusal as refusal:
                record[column] = Refusal(refusal.message)


class _Table:
    def __init__(self, source: Source, records: list[Record], layout: Layout) -> None:
        self.source, self.records = source, records
        self.chosen, self.wide, self.used, self.grouped = layout.chosen, layout.wide, layout.used, layout.grouped
        self.speaker_of, self.date_order = layout.speaker_of, layout.date_order
        self.audio = layout.audio if layout.audio.used else None

    def read(self) -> None:
        for group in self._by_day(self._groups()):
            if group.refused:
                continue
            try:
                self.source.add(self._dialogue(group))
            except Refusal as refusal:
                named = Message("dialogue {id}: {cause}", id=shown(group.id), cause=refusal.message)
                self.source.refuse(group.place, named if len(group.rows) > 1 else refusal.message)

    def _groups(self) -> list[_Group]:
        groups: dict[str | int | None, _Group] = {}
        name = lost = None
        for position, (place, value) in enumerate(self.records):
            try:
                record = values.as_object(value, "a record")
                name = self._dialogue_id(record, above=name)
            except Refusal as refusal:
                self.source.refuse(place, refusal.message)
                lost = place if self.grouped else None
                continue
            key = name if self.grouped and name else position
            group = groups.get(key) or groups.setdefault(key, _Group(place, name))
            try:
                group.rows.append(self._row(record, position))
                # An unreadable row may be the history of the next, unless that is surely a first turn.
                if lost and not (self.chosen["turn"] and group.rows[-1].turns[-1].number == 0):
                    row = self.source.where(lost)
                    raise Refusal("dialogue {id} is left out, since {row} may be part of it.", id=shown(name), row=row)
            except Refusal as refusal:
                self.source.refuse(place, refusal.message)
                group.refused = True
            lost = None
        return list(groups.values())

    def _by_day(self, groups: list[_Group]) -> list[_Group]:
        """Makes an id's rows of each day a dialogue of their own, where the ids start again each day."""
        if not self.grouped or not self.chosen["time"]:
            return groups
        parted = []
        for group in groups:
            said = [row.turns[0] for row in group.rows]
            days = ordering.days_of([turn.meta.get("time") for turn in said], [turn.number for turn in said])
            own = [replace(group, rows=[group.rows[at] for at in day]) for day in days] if days[1:] else [group]
            parted.append(own)
        if sum(len(day.rows) for own in parted if own[1:] for day in own) <= 2:  # two rows are no pattern
            return groups
        starts = [[day.rows[0].turns[0].meta.get("time") for day in own if day.rows] for own in parted]
        if not ordering.ids_restart(starts):
            return groups
        self.source.note("The ids start again each day, so each day's rows are a dialogue of their own.")
        days_in_order = [day for own in parted for day in own]
        return sorted(days_in_order, key=lambda day: day.rows[0].position if day.rows else 0)

    def _dialogue_id(self, record: dict[str, Any], above: str | None) -> str | None:
        column = self.chosen["dialogue"]
        cell = record.get(column) if column else None
        if values.is_null(cell):
            self.source.note_count("Rows with NULL or the like for an id, each a dialogue of its own")
            return None
        if not self.grouped:
            return values.as_name(cell, "id")
        # Where turns are numbered, strangers under one id show as repeated numbers.
        name = values.as_name(cell, "dialogue id") if self.chosen["turn"] else values.as_joining_id(cell)
        if name is None and self.source.options.fill_down:
            name = above
        # A JSON record without the key stands alone. An empty cell may mean "as above".
        if name is None and isinstance(cell, str):
            raise Refusal("the dialogue id is empty. If the row continues the one above, give {--fill-down}.")
        return name

    def _row(self, record: dict[str, Any], position: int) -> _Row:
        for value in record.values():
            if isinstance(value, Refusal):
                raise value
        cell = {purpose: record.get(column) for purpose, column in self.chosen.items() if column}.get
        turns = self._wide_turns(record) if self.wide else [Turn(values.turn_text(record, self.chosen["text"] or ""))]
        turn = turns[-1]
        values.check_text(turn.text)
        turn.speaker = self.speaker_of(cell("speaker"))
        turn.intent = values.as_intent(cell("intent"))
        turn.target = values.as_target(cell("target"))
        if not values.is_blank(time := cell("time")):
            turn.meta["time"] = standard_time(time.strip(), self.date_order) if isinstance(time, str) else time
        dialogue_meta = {}
        for key, value in record.items():
            if key in self.used or value is None or value == "":
                continue
            if key == ANNOTATIONS and (labels := _labels_in(value)) is not None:
                turn.labels = labels
            elif key.lower() == SPANS:
                self._read_spans(turn, key, value)
            elif key.startswith(DIALOGUE_PREFIX):
                dialogue_meta[key.removeprefix(DIALOGUE_PREFIX)] = value
            else:
                turn.meta[key.removeprefix(TURN_PREFIX)] = value
        if self.audio:
            self.audio.read(record, turn.meta)
        if self.chosen["turn"]:
            turn.number = ordering.turn_number(cell("turn"))
        return _Row(turns, values.as_split(cell("split")), dialogue_meta, position)

    def _read_spans(self, turn: Turn, key: str, cell: Any) -> None:
        if isinstance(cell, Marked):
            turn.spans = cell.on(turn.text)
        elif (spans := cell_spans(cell, turn.text)) is not None:
            turn.spans = spans
        else:
            turn.meta[key] = cell
            self.source.note_count(OTHER_SHAPE)

    def _wide_turns(self, record: dict[str, Any]) -> list[Turn]:
        turns = []
        for column in self.wide:
            if isinstance(cell := record.get(column), list):
                turns += native.parse_turns(cell, self.source)
            elif not values.is_blank(cell) or column == self.chosen["text"]:
                turns.append(Turn(values.turn_text(record, column)))
        if not turns:
            return [Turn("")]
        if turns[-1].text and values.is_blank(record.get(self.wide[-1])):
            self.source.note_count("Rows whose last column of turns is empty, where the turn before is the sample")
        for turn in turns[:-1]:
            turn.target = False
        return turns

    def _dialogue(self, group: _Group) -> Dialogue:
        rows = group.rows
        if len(rows) > 1:
            rows = [rows[position] for position in self._order(rows)]
        splits = {row.split for row in rows if row.split}
        if len(splits) > 1:
            raise Refusal("its rows are in different splits, {splits}. Give it one.", splits=listed(sorted(splits)))
        meta = {key: value for row in rows for key, value in row.dialogue_meta.items()}
        turns = [turn for row in rows for turn in row.turns]
        return Dialogue(turns, group.id, min(splits, default=None), meta, is_row=not self.grouped)

    def _order(self, rows: list[_Row]) -> list[int]:
        if self.chosen["turn"]:
            who = [str(row.turns[0].speaker) for row in rows]
            return ordering.by_number(self.source, [row.turns[0].number or 0 for row in rows], who)
        if self.chosen["time"]:
            return ordering.by_time(self.source, [row.turns[0].meta.get("time") for row in rows], self.date_order)
        return list(range(len(rows)))


def _labels_in(value: Any) -> tuple[Label, ...] | None:
    """Gives the labels in an `annotations` cell, or None if it holds something else, which is then metadata."""
    try:
        return values.as_labels(parse_json(value) if isinstance(value, str) else value)
    except Refusal:
        return None
