"""Reads the formats with a record a line: CCKS2018 task 2, NLPCC 2018 task 4, fastText and plain text."""

import re
from typing import Any

from gisnn.dialogue import Dialogue, Turn
from gisnn.formats.labels import intent_of
from gisnn.formats.source import Source
from gisnn.formats.times import standard_time
from gisnn.formats.values import Refusal, as_intent, as_joining_id, as_name, as_text, is_null, shown

# CCKS2018 looks like CSV but is not: its last field is bare JSON. A few published rows have broken
# JSON or a stray third part in a turn, so both are matched loosely.
CCKS_START = re.compile(r'^ *\d+,"[^\t\n]*\t[^\t\n"]*","', re.MULTILINE)
_CCKS_TURN = r'"([^\t]*)\t([^\t"]*)(?:\t[^\t]{0,200}?)?"'
_CCKS_ROW = re.compile(rf"(\d+),{_CCKS_TURN},{_CCKS_TURN},{_CCKS_TURN}(?:,\s*(\{{.*\}})?)?")
_CCKS_SLOT = re.compile(r'\b(\w+)\s*"\s*:\s*"([^"]*)"')

_NLPCC_ROW = re.compile(r"^ *\d+\t([^\t\n]+)\t[^\t\n]+\t([^\t\n]+)\t*$", re.MULTILINE)
_NLPCC_SLOT = re.compile(r"<(\w+)>([^<]*)</\1>")

# A label is a word of its own, anywhere in the line. fastText's own example script puts a comma after it.
_FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__(\S*?)(?:\s*,)?(?:\s+|$)")


def read_ccks(source: Source) -> None:
    for place, line in source.lines():
        with source.record(place):
            row = _CCKS_ROW.fullmatch(line.strip())
            if not row:
                raise Refusal(
                    '{line} is not a CCKS2018 row: an id, three "text<TAB>time" turns and a label.', line=shown(line)
                )
            said = (row.group(2, 3), row.group(4, 5), row.group(6, 7))
            turns = [
                Turn(as_text(one), target=False, meta={"time": standard_time(at)} if at else {}) for one, at in said
            ]
            turns[-1].target = True
            if row[8]:
                _label_ccks(turns[-1], row[8])
            source.add(Dialogue(turns, as_name(row[1], "id")))


def _label_ccks(turn: Turn, label: str) -> None:
    if '"No-music"' in label:
        turn.intent = "other"
        return
    pairs = _CCKS_SLOT.findall(label)
    slots = [pair for pair in pairs if pair[0] != "code"]
    if not slots and ("code", "RANDOM") not in pairs:
        raise Refusal("the label {label} has neither slots nor the code No-music or RANDOM.", label=shown(label))
    turn.intent = "music"
    turn.meta |= _slot_meta(slots) or {"code": "RANDOM"}


def _slot_meta(pairs: list[tuple[str, str]]) -> dict[str, Any]:
    """Gives `{"slots": {name: [value, ...]}}`, since a turn may fill one slot twice."""
    slots: dict[str, list[str]] = {}
    for name, value in pairs:
        slots.setdefault(name, []).append(value)
    return {"slots": slots} if slots else {}


def looks_like_nlpcc(head: str) -> bool:
    """Says whether the last field repeats the utterance with slot tags, which no other table does."""
    rows = _NLPCC_ROW.findall(head)
    return any(text.strip() == tagged.strip() or _NLPCC_SLOT.search(tagged) for text, tagged in rows)


def read_nlpcc(source: Source) -> None:
    groups: dict[str | None, list[tuple[int, list[str]]]] = {}
    rows = [(place, line.split()[0], line) for place, line in source.lines()]
    ids_are_numbers = 2 * sum(name.isdecimal() for _, name, _ in rows) > len(rows)
    lost = []
    for place, name, line in rows:
        with source.record(place):
            joining = as_joining_id(name)
            if not name.isdecimal() and (ids_are_numbers or is_null(name) or line.startswith("\t")):
                lost.append(place)
                raise Refusal("the row has no dialogue id, so the dialogues that touch it are left out too.")
            groups.setdefault(joining, []).append((place, line.strip().split("\t")))
    beside_lost = {place + step for place in lost for step in (-1, 1)}
    for dialogue_id, group in groups.items():
        turns = []
        for place, fields in group:
            with source.record(place):
                turns.append(_nlpcc_turn(fields))
        if len(turns) == len(group) and not any(place in beside_lost for place, _ in group):
            with source.record(group[0][0]):
                source.add(Dialogue(turns, dialogue_id))


def _nlpcc_turn(fields: list[str]) -> Turn:
    if not 2 <= len(fields) <= 4 or len(fields[0].split()) > 1:
        raise Refusal("an NLPCC 2018 row has an id, a text, an intent and a tagged text, separated by tabs.")
    _, text, intent, tagged = [*fields, "", ""][:4]
    return Turn(as_text(text), intent=as_intent(intent), meta=_slot_meta(_NLPCC_SLOT.findall(tagged)))


def looks_like_fasttext(head: str) -> bool:
    """Says whether most lines have a label."""
    lines = [line for line in head.split("\n") if line.strip()]
    return 2 * sum(bool(_FASTTEXT_LABEL.search(line)) for line in lines) >= max(len(lines), 1)


def read_fasttext(source: Source) -> None:
    for place, line in source.lines():
        with source.record(place):
            names, text = _FASTTEXT_LABEL.findall(line), _FASTTEXT_LABEL.sub("", line).strip()
            if "__label__" in text or any("," in name or not name for name in names):
                raise Refusal("in {line}, a label must be __label__NAME, with spaces round it.", line=shown(line))
            intent = intent_of(source, names)
            source.add(Dialogue([Turn(text, intent=intent)]))


def read_text(source: Source) -> None:
    for place, line in source.lines():
        with source.record(place):
            source.add(Dialogue([Turn(line.strip())]))
