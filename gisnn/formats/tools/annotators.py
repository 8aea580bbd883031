"""Gathers several people's labels on one turn."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from gisnn.dialogue import Label
from gisnn.formats.source import Record, Source
from gisnn.formats.spans import SPANS
from gisnn.formats.tools.spans import Marked
from gisnn.formats.values import Refusal, as_intent, as_name, as_utc, label_records

# Keys of a flat record: who gave which label, and when its own annotator labelled it.
ANNOTATIONS = "annotations"
ANNOTATED_AT = "annotated_at"


def oldest_first(labels: Sequence[Label]) -> list[Label]:
    """Sorts by time where every label has one, else as the file lists them."""
    if all(label.time for label in labels):
        return sorted(labels, key=lambda label: label.time or 0)
    return list(labels)


def current_intent(source: Source, labels: Sequence[Label]) -> str | None:
    if len({label.intent for label in labels}) > 1:
        source.note_count("Turns with labels that disagree, where the latest counts and all are kept")
    return labels[-1].intent if labels else None


def _counts_over(new: Marked, old: Marked | None) -> bool:
    """Says whether one annotator's entities replace another's. Without times, having none never does."""
    if old is None or not (old.entities or old.is_answered):
        return True
    return new.time >= old.time if new.time and old.time else bool(new.entities)


def gather_labels(source: Source, records: list[Record], *, intent: str, annotator: str, merge: bool) -> list[Record]:
    """Moves each record's annotator into its `ANNOTATIONS`.

    With `merge`, records that differ only in who gave which label become one. A record that the same
    annotator has twice is a real repeat, and stays two.
    """
    gathered: list[Record] = []
    turns: dict[Any, tuple[dict[str, Any], list[Label]]] = {}
    repeats: Counter[tuple] = Counter()
    for place, record in records:
        try:
            who = as_name(record.get(annotator), "annotator") if isinstance(record, dict) else None
            given = as_intent(record.get(intent)) if who else None
            time = as_utc(record.get(ANNOTATED_AT)) if who else None
        except Refusal as refusal:
            record, who = record | {intent: refusal}, None
        if who is None:
            gathered.append((place, record))
            continue
        rest = {key: value for key, value in record.items() if key not in (intent, annotator, ANNOTATED_AT)}
        marked = rest.pop(SPANS, None) if isinstance(rest.get(SPANS), Marked | None) else None
        content = repr(rest) if merge else place
        repeats[content, who] += 1
        kept, labels = turns.setdefault((content, repeats[content, who]), (rest, []))
        if kept is rest:
            gathered.append((place, kept))
        if marked and not marked.annotator:
            marked = replace(marked, annotator=who, time=time)
        if marked and _counts_over(marked, kept.get(SPANS)):
            kept[SPANS] = marked
        if given:
            labels.append(Label(given, who, time))
    for record, labels in turns.values():
        labels = oldest_first(labels)
        record[intent] = current_intent(source, labels)
        if isinstance(earlier := record.get(ANNOTATIONS) or [], list):
            record[ANNOTATIONS] = earlier + label_records(labels)
    return gathered
