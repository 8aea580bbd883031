"""Reads the spans that an annotator is shown, and a turn's entries in the span log."""

from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass

from sqlalchemy import Connection, Row, select

from db.data.datasets import Dataset
from db.labelling.browsers import is_by, named
from db.labelling.queues import Serving
from db.labelling.spans import logged, placed, precedence
from db.queries.expressions import unindexed
from db.queries.spans import stands
from db.schema.data import turns
from db.schema.spans import span_log, spans
from gisnn.spans import Spans

_COUNTED = 5000  # spans; so many are enough to tell the common slots from the rare


@dataclass(frozen=True)
class Shown:
    spans: Spans | None  # None where nobody has given any, as far as the annotator may know
    seen: int | None  # the turn's last entry; None where others are meant to work on it at the same time
    withheld: bool  # whether another annotator's spans are kept from view


def shown_spans(connection: Connection, serving: Serving, turn_ids: Collection[int]) -> dict[int, Shown]:
    """Gives what the annotator sees of each turn's spans. Other people's are hidden wherever their labels are."""
    if not serving.slots or not turn_ids:
        return {}
    query = select(*span_log.c["turn_id", "id", "source", "text", "spans"], stands.label("stands"))
    query = query.add_columns(is_by(span_log.c.annotator, serving.annotator).label("own"))
    entries: dict[int, list[Row]] = defaultdict(list)
    for entry in connection.execute(query.where(span_log.c.turn_id.in_(turn_ids)).order_by(*precedence)):
        entries[entry.turn_id].append(entry)
    found = {}
    about = select(turns.c.id, turns.c.text, turns.c.imported_intent_id, serving.in_overlap)
    for id, text, imported, in_overlap in connection.execute(about.where(turns.c.id.in_(turn_ids))):
        blind = serving.queue.is_open and imported is None
        standing = [entry for entry in entries[id] if entry.stands]
        visible = [entry for entry in standing if not blind or entry.own or entry.source == "import"]
        found[id] = Shown(
            placed(visible[-1], text) if visible else None,
            None if blind and in_overlap else max((entry.id for entry in entries[id]), default=0),
            len(visible) < len(standing),
        )
    return found


def span_entries(dataset: Dataset, turn_id: int) -> list[tuple[Row, Spans]]:
    """Gives the entries that gave the turn spans, undone or not, oldest first and each with its spans."""
    query = select(*span_log.c["created_at", "source", "text", "spans"], stands.label("stands"))
    query = query.add_columns(named(span_log.c.annotator).label("annotator")).join_from(span_log, turns)
    query = query.where(turns.c.id == turn_id, turns.c.dataset_id == dataset.id, span_log.c.undoes.is_(None))
    return [(entry, logged(entry)) for entry in dataset.store.rows(query.order_by(span_log.c.id))]


def commonest_slots(serving: Serving) -> list[str]:
    """Gives the slots with the commonest first, so that those can have the easiest keys."""
    if not serving.slots:
        return []
    query = select(spans.c.slot).where(spans.c.turn_id == turns.c.id)
    query = query.where(unindexed(turns.c.dataset_id) == serving.dataset.id).limit(_COUNTED)
    used = Counter(slot for (slot,) in serving.dataset.store.rows(query))
    return sorted(serving.slots, key=lambda slot: -used[slot])
