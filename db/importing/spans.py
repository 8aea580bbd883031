"""Logs the spans that a file gives, and takes them back.

Where an earlier import gave a turn the same spans, an import logs them again with the source "repeat". So the spans
stay until each import that gave them is undone.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from datetime import datetime
from itertools import chain
from typing import NamedTuple

from sqlalchemy import Connection, delete, select

from db.importing.outcomes import Imported
from db.labelling.spans import ensure_slots, refresh_spans
from db.queries.expressions import inlined, parts
from db.queries.spans import slots_in, stands
from db.schema.base import now
from db.schema.data import turns
from db.schema.spans import annotations, slots, span_log, spans
from db.workspace.store import Store
from gisnn.dialogue import Dialogue, Turn
from gisnn.formats.spans import SignedSpans
from gisnn.spans import Span, Spans, moved_spans

_LOG_COLUMNS = ("turn_id", "text", "spans", "annotator", "created_at", "source", "import_id")


class _Entry(NamedTuple):
    """An _Entry holds a turn's spans, with the text that their offsets refer to."""

    text: str
    spans: Spans

    def on(self, text: str) -> Spans | None:
        return moved_spans(self.text, text, self.spans)

    def agrees(self, other: "_Entry", text: str) -> bool:
        """Says whether the two entries give a turn that now has this text the same spans."""
        return self == other or ((own := self.on(text)) is not None and own == other.on(text))


class FileSpans:
    """FileSpans gathers the spans of one file, which are written once its import has an id."""

    def __init__(self, connection: Connection, dataset_id: int, result: Imported) -> None:
        self.connection, self.dataset_id, self.result = connection, dataset_id, result
        self.of_new_turns: dict[int, Turn] = {}
        self.changed: dict[int, Turn] = {}
        self.repeated: dict[int, tuple[_Entry, Turn]] = {}

    def compare(self, given: dict[int, Turn], revised: Collection[int]) -> None:
        """Compares the file's annotated turns with the stored ones of these ids. Those in `revised` get its texts."""
        query = select(turns.c.text, *span_log.c["turn_id", "text", "spans", "source"]).join_from(span_log, turns)
        query = query.where(stands).order_by(span_log.c.id)
        imported: dict[int, _Entry] = {}
        peoples: dict[int, list[_Entry]] = defaultdict(list)
        texts: dict[int, str] = {}
        for part in parts(list(given)):
            rows = self.connection.execute(query.where(span_log.c.turn_id.in_(inlined(list(part)))))
            for current, id, text, own, source in rows:
                texts[id], entry = current, _Entry(text, tuple(Span(*one) for one in own))
                if source == "person":
                    peoples[id].append(entry)
                else:
                    imported[id] = entry
        for id, turn in given.items():
            entry = _Entry(turn.text, turn.spans or ())
            text = texts.get(id, turn.text)
            if id in revised and id in texts:
                # Whoever corrects a text in an export leaves its spans, which then still refer to the stored text.
                is_left = (peoples.get(id) or [imported.get(id, entry)])[-1].on(text) == entry.spans
                entry, text = _Entry(text, entry.spans) if is_left else entry, turn.text
            if id in imported and entry.agrees(imported[id], text):
                self.repeated[id] = imported[id], turn
            # What an export only repeats of people's work is not logged, so that they can still undo it.
            elif not any(entry.agrees(theirs, text) for theirs in peoples.get(id, ())):
                self.changed[id] = turn
                self.result.overruled_spans += id in peoples
                self.result.replaced_spans += id in imported and id not in peoples

    def new_slots(self, unwritten: Iterable[Dialogue]) -> list[str]:
        """Gives the slots that the file adds. `unwritten` are the new dialogues of a dry run."""
        new = (turn for dialogue in unwritten for turn in dialogue.turns)
        stated = chain(new, self.of_new_turns.values(), self.changed.values())
        named = {span.label for turn in stated for span in turn.spans or ()}
        return sorted(named.difference(slots_in(self.connection, self.dataset_id))) if named else []

    def write(self, store: Store, import_id: int, moment: datetime, new_slots: Sequence[str]) -> None:
        def row(id: int, entry: Turn | _Entry, turn: Turn, source: str = "import") -> tuple:
            who = (turn.spans.annotator, turn.spans.time) if isinstance(turn.spans, SignedSpans) else (None, moment)
            listed = [(span.start, span.end, span.label, span.value) for span in entry.spans or ()]
            return id, entry.text, listed, *who, source, import_id

        insert = store.backend.insert_rows
        ensure_slots(self.connection, self.dataset_id, new_slots)
        for part in parts(list(self.of_new_turns.items())):
            entries = [row(id, turn, turn) for id, turn in part]
            insert(self.connection, span_log, _LOG_COLUMNS, entries)
            insert(self.connection, annotations, ["turn_id"], [entry[:1] for entry in entries])
            insert(self.connection, spans, spans.c.keys(), [(entry[0], *one) for entry in entries for one in entry[2]])
        entries = [row(id, turn, turn) for id, turn in self.changed.items()]
        entries += [row(id, entry, turn, "repeat") for id, (entry, turn) in self.repeated.items()]
        insert(self.connection, span_log, _LOG_COLUMNS, entries)
        refresh_spans(self.connection, self.changed)


def slots_of(connection: Connection, import_ids: Collection[int]) -> set[str]:
    """Gives the slots that these imports gave spans of."""
    entries = connection.scalars(select(span_log.c.spans).where(span_log.c.import_id.in_(import_ids)))
    return {span[2] for entry in entries for span in entry}


def undo_spans(store: Store, connection: Connection, import_ids: Collection[int]) -> None:
    """Undoes these imports' entries on the turns that stay."""
    left = connection.execute(select(*span_log.c["turn_id", "id"]).where(span_log.c.import_id.in_(import_ids))).all()
    rows = [(turn_id, id, "import", moment) for moment in [now()] for turn_id, id in left]
    store.backend.insert_rows(connection, span_log, ("turn_id", "undoes", "source", "created_at"), rows)
    refresh_spans(connection, {turn_id for turn_id, _ in left})


def remove_unused_slots(connection: Connection, dataset_id: int, names: set[str]) -> list[str]:
    """Removes those of these slots that no turn has a span of, and gives their names."""
    if not names:
        return []
    used = select(spans.c.slot).join(turns, turns.c.id == spans.c.turn_id).where(turns.c.dataset_id == dataset_id)
    unused = sorted(names.intersection(slots_in(connection, dataset_id)) - set(connection.scalars(used.distinct())))
    connection.execute(delete(slots).where(slots.c.dataset_id == dataset_id, slots.c.name.in_(unused)))
    return unused
