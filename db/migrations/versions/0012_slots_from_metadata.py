"""Turns the slots and entities that earlier releases kept in a turn's metadata into spans, where their place is sure.

What cannot be placed stays as it is. The rules are written out here, so that they never change.
"""

import json
import math
from bisect import bisect_right
from collections import defaultdict
from difflib import SequenceMatcher
from itertools import pairwise, product
from typing import Any, NamedTuple

import sqlalchemy as sa
from alembic import op

revision = "0012"
down_revision = "0011"

_Span = tuple[int, int, str, str | None]
_ORIGINAL = "original_text"
_MOST_SPANS, _LONGEST_NAME, _MOST_PLACEMENTS, _TOGETHER = 100, 200, 1_000, 20_000
# The keys of a span's start, end and slot, and those that say nothing more: ours, Rasa's and doccano's.
_SHAPES: dict[str, list[tuple[str, ...]]] = {
    "spans": [("start", "end", "label", "value", "text")],
    "entities": [("start", "end", "entity", "value"), ("start_offset", "end_offset", "label", "id")],
}
_TURN = "t.id, t.dataset_id, t.text, CAST(t.meta AS TEXT), t.imported_intent_id IS NOT NULL"
_MENTIONS = " OR ".join(f"""CAST(t.meta AS TEXT) LIKE '%"{key}"%'""" for key in ("slots", *_SHAPES))
_MARKED = f"SELECT {_TURN} FROM turns AS t WHERE t.meta IS NOT NULL AND ({_MENTIONS})"
# The labels of one file were all logged at one moment.
_LABELLED = f"""
SELECT CAST(l.created_at AS TEXT), coalesce(d.file_id, d.name), t.position, {_TURN}
FROM turns AS t JOIN dialogues AS d ON d.id = t.dialogue_id
JOIN labels AS l ON l.id = (SELECT min(id) FROM labels WHERE turn_id = t.id)
WHERE t.dataset_id = :dataset AND l.source = 'import' AND l.annotator IS NULL
"""


class _Turn(NamedTuple):
    id: int
    dataset_id: int
    text: str
    meta: dict[str, Any]
    is_labelled: bool  # by its file


class _Found(NamedTuple):
    turn: _Turn
    spans: list[_Span]
    key: str | None  # in the metadata, if the spans hold all that it does


def upgrade() -> None:
    connection = op.get_bind()
    by_dataset = defaultdict(list)
    for row in connection.execute(sa.text(_MARKED)).all():
        by_dataset[row[1]].append(_turn_of(*row))
    for dataset_id, turns in by_dataset.items():
        _convert(connection, dataset_id, turns)


def _turn_of(id: int, dataset_id: int, text: str, meta: str | None, is_labelled: bool) -> _Turn:
    return _Turn(id, dataset_id, text, json.loads(meta) if meta else {}, is_labelled)


def _convert(connection: sa.Connection, dataset_id: int, turns: list[_Turn]) -> None:
    query = sa.text("SELECT * FROM imports WHERE dataset_id = :dataset AND undone_at IS NULL ORDER BY id DESC")
    typed = query.columns(own_turns=sa.JSON(), revised=sa.JSON(), created_at=sa.DateTime())
    imports = connection.execute(typed, {"dataset": dataset_id}).all()
    first_texts = {id: before for one in imports for id, before, _ in one.revised}  # the oldest is left

    def heard(turn: _Turn) -> str:
        return first_texts.get(turn.id) or str(turn.meta.get(_ORIGINAL, turn.text))

    found = [one for turn in turns if (one := _spans_of(turn, heard(turn)))]
    if not any(one.spans for one in found):
        return
    if any("slots" in turn.meta for turn in turns):
        found += [_Found(turn, [], None) for turn in _untagged(connection, dataset_id)]
    logged = set(connection.scalars(sa.text("SELECT turn_id FROM span_log")))
    owned = sorted((first, last, one.id, one.created_at) for one in imports for first, last in one.own_turns)
    rows: dict[str, list[dict[str, Any]]] = defaultdict(list)
    for turn, spans, key in (one for one in found if one.turn.id not in logged):
        at = bisect_right(owned, turn.id, key=lambda own: own[0]) - 1
        import_id, time = owned[at][2:] if at >= 0 and turn.id <= owned[at][1] else (None, None)
        entry = {"turn_id": turn.id, "text": heard(turn), "spans": spans}
        rows["span_log"].append(entry | {"source": "import", "import_id": import_id, "created_at": time})
        if (current := _moved(heard(turn), turn.text, spans)) is None:
            continue
        rows["annotations"].append({"turn_id": turn.id})
        names = ("turn_id", "start", "end", "slot", "value")
        rows["spans"] += [dict(zip(names, (turn.id, *span), strict=True)) for span in current]
        if key:
            rows["turns"].append({"turn": turn.id, "meta": {k: v for k, v in turn.meta.items() if k != key} or None})
    known = connection.scalars(sa.text("SELECT name FROM slots WHERE dataset_id = :dataset"), {"dataset": dataset_id})
    new = {span[2] for one in found for span in one.spans} - set(known)
    rows["slots"] = [{"dataset_id": dataset_id, "name": name} for name in sorted(new)]
    _write(connection, rows)


def _write(connection: sa.Connection, rows: dict[str, list[dict[str, Any]]]) -> None:
    types: dict[str, Any] = {"spans": sa.JSON(), "created_at": sa.DateTime()}
    turns = sa.table("turns", sa.column("id"), sa.column("meta", sa.JSON(none_as_null=True)))
    for name in ("slots", "span_log", "annotations", "spans", "turns"):
        for start in range(0, len(own := rows[name]), _TOGETHER):
            change: Any = sa.insert(sa.table(name, *(sa.column(key, types.get(key)) for key in own[0])))
            if name == "turns":
                change = sa.update(turns).where(turns.c.id == sa.bindparam("turn"))
            connection.execute(change, own[start : start + _TOGETHER])


def _untagged(connection: sa.Connection, dataset_id: int) -> list[_Turn]:
    """Gives the turns without slots in each file that has some, and whose every turn is as NLPCC's or CCKS's are."""
    files = defaultdict(list)
    for moment, name, position, *turn in connection.execute(sa.text(_LABELLED), {"dataset": dataset_id}).all():
        files[moment].append((name, position, _turn_of(*turn)))
    untagged = []
    for rows in files.values():
        keys = {key for _, _, turn in rows for key in turn.meta} - {_ORIGINAL}
        is_ccks = keys <= {"slots", "time", "code"} and all(position == 2 for _, position, _ in rows)
        is_corpus = "slots" in keys and (is_ccks or len(keys) == 1) and all(name.isdecimal() for name, _, _ in rows)
        if is_corpus and all(_are_slots(turn.meta["slots"]) for _, _, turn in rows if "slots" in turn.meta):
            untagged += [turn for _, _, turn in rows if "slots" not in turn.meta]
    return untagged


def _spans_of(turn: _Turn, text: str) -> _Found | None:
    for key, shapes in _SHAPES.items():
        items = _as_list(turn.meta.get(key))
        # Nobody may have worked on an unlabelled record of doccano's, and one of Prodigy's was rejected.
        in_doubt = not turn.is_labelled and ("_input_hash" in turn.meta or (key == "entities" and not items))
        if (
            items is not None
            and not in_doubt
            and (spans := _checked(text, [_span(text, i, shapes) for i in items])) is not None
        ):
            is_all = all(isinstance(item, list) or any(item.keys() <= set(one) for one in shapes) for item in items)
            return _Found(turn, spans, key if is_all else None)
    if _are_slots(turn.meta.get("slots")) and (spans := _placed(text, turn.meta["slots"])):
        return _Found(turn, spans, "slots")
    return None


def _as_list(value: Any) -> list[Any] | None:
    """Gives a list as it is, or from the JSON that a table's cell held."""
    try:
        value = json.loads(value) if isinstance(value, str) else value
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, list) else None


def _span(text: str, item: Any, shapes: list[tuple[str, ...]]) -> Any:
    if isinstance(item, list) and len(item) == 3 and len(shapes) > 1:
        item = dict(zip(shapes[1], item, strict=False))
    for keys in shapes if isinstance(item, dict) else ():
        start, end, slot = map(item.get, keys[:3])
        if type(start) is type(end) is int and item.get("text") in (None, words := text[start:end]):
            # doccano's editor counts a character above U+FFFF twice, and a script does not.
            in_doubt = "start_offset" in keys and any(character > "\uffff" for character in text[:end])
            return (
                None
                if in_doubt
                else (start, end, slot, None if item.get("value") in (words, "") else item.get("value"))
            )
    return None


def _checked(text: str, spans: list[Any]) -> list[_Span] | None:
    """Gives the spans in order, or None unless all of them are sound and no two overlap."""
    if None in spans or len(spans) > _MOST_SPANS:
        return None
    spans = sorted(spans, key=lambda span: span[:2])
    are_named = all(_is_name(slot) and (value is None or _is_name(value)) for _, _, slot, value in spans)
    are_within = all(0 <= start < end <= len(text) for start, end, _, _ in spans)
    return spans if are_named and are_within and all(one[1] <= two[0] for one, two in pairwise(spans)) else None


def _is_name(name: Any) -> bool:
    return isinstance(name, str) and 0 < len(name) <= _LONGEST_NAME and name == name.strip() and name.isprintable()


def _are_slots(slots: Any) -> bool:
    lists = slots.values() if isinstance(slots, dict) else [None]
    return all(isinstance(values, list) and all(isinstance(value, str) for value in values) for values in lists)


def _placed(text: str, slots: dict[str, list[str]]) -> list[_Span] | None:
    """Places values such as `heard||meant`, if there is just one way to do so without an overlap."""
    options = []
    for slot, values in slots.items():
        for value in values:
            heard, _, meant = (part.strip() for part in value.partition("||"))
            starts = [at for at in range(len(text)) if text.startswith(heard, at)]
            options.append([(at, at + len(heard), slot, meant if meant not in ("", heard) else None) for at in starts])
    if math.prod(map(len, options)) > _MOST_PLACEMENTS:
        return None
    ways = {tuple(spans) for way in product(*options) if (spans := _checked(text, list(way)))}
    return list(ways.pop()) if len(ways) == 1 else None


def _moved(old: str, new: str, spans: list[_Span]) -> list[_Span] | None:
    """Places the spans in a mended text. A span stays on its words, or moves to what replaced them or its value."""
    if old == new or not spans:
        return spans
    changes = SequenceMatcher(None, old, new, autojunk=False).get_opcodes()

    def place(at: int, edge: int) -> int | None:  # the edge is 0 for a start and 1 for an end
        kind, first, last, start, end = next(one for one in changes if one[1] <= at - edge < one[2])
        if at == (first, last)[edge] or kind == "delete":
            return (start, end)[edge]
        return start + at - first if last - first == end - start else None

    moved: list[Any] = []
    for first, last, slot, value in spans:
        start, end = place(first, 0), place(last, 1)
        if value and new.count(value) == 1 and value not in old:
            start, end = new.find(value), new.find(value) + len(value)
        if start is None or end is None:
            return None
        if start < end:
            moved.append((start, end, slot, value if new[start:end] == old[first:last] else None))
    return _checked(new, moved)
