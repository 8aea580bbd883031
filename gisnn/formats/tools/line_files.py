"""Reads the formats with a record a line: CCKS2018 task 2, NLPCC 2018 task 4, fastText and plain text."""

import re
from itertools import pairwise

from gisnn.dialogue import Dialogue, Turn
from gisnn.formats.labels import intent_of
from gisnn.formats.source import Source
from gisnn.formats.spans import fitted, span_of
from gisnn.formats.times import standard_time
from gisnn.formats.values import Refusal, as_intent, as_joining_id, as_name, as_text, is_null, shown
from gisnn.spans import Spans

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
    source.implies_none = True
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
                _label_ccks(source, turns[-1], row[8])
            source.add(Dialogue(turns, as_name(row[1], "id")))


def _label_ccks(source: Source, turn: Turn, label: str) -> None:
    """Gives the turn its intent and spans. The codes No-music and RANDOM say that it fills no slot."""
    if '"No-music"' in label:
        turn.intent, turn.spans = "other", ()
        return
    pairs = _CCKS_SLOT.findall(label)
    slots = [pair for pair in pairs if pair[0] != "code"]
    if not slots and ("code", "RANDOM") not in pairs:
        raise Refusal("the label {label} has neither slots nor the code No-music or RANDOM.", label=shown(label))
    turn.intent, turn.spans = "music", _placed(turn.text, slots)
    if turn.spans is None:
        _keep_slots(source, turn, slots)
    elif not slots:
        turn.meta["code"] = "RANDOM"


def _placed(text: str, pairs: list[tuple[str, str]]) -> Spans | None:
    """Gives the spans if each value is in the text once and no two overlap. Some alone would deny the others."""
    if not all(value.strip() and 0 <= text.find(value) == text.rfind(value) for _, value in pairs):
        return None
    places = sorted({(at := text.find(value), at + len(value), name) for name, value in pairs})
    if any(second[0] < first[1] for first, second in pairwise(places)):
        return None
    return fitted(text, (span_of(*place) for place in places))


def _keep_slots(source: Source, turn: Turn, pairs: list[tuple[str, str]]) -> None:
    """Keeps values that have no sure place as `{"slots": {name: [value, ...]}}` in the turn's metadata."""
    source.note_count("Turns whose slots have no sure place in the text, and are kept as metadata")
    for name, value in pairs:
        turn.meta.setdefault("slots", {}).setdefault(name, []).append(value)


def looks_like_nlpcc(head: str) -> bool:
    """Says whether the last field repeats the utterance with slot tags, which no other table does."""
    rows = _NLPCC_ROW.findall(head)
    return any(text.strip() == tagged.strip() or _NLPCC_SLOT.search(tagged) for text, tagged in rows)


def read_nlpcc(source: Source) -> None:
    source.implies_none = True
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
                turns.append(_nlpcc_turn(source, fields))
        if len(turns) == len(group) and not any(place in beside_lost for place, _ in group):
            with source.record(group[0][0]):
                source.add(Dialogue(turns, dialogue_id))


def _nlpcc_turn(source: Source, fields: list[str]) -> Turn:
    if not 2 <= len(fields) <= 4 or len(fields[0].split()) > 1:
        raise Refusal("an NLPCC 2018 row has an id, a text, an intent and a tagged text, separated by tabs.")
    _, text, intent, tagged = [*fields, "", ""][:4]
    turn = Turn(as_text(text), intent=as_intent(intent), spans=_tagged_spans(text, tagged))
    if turn.spans is None and (pairs := _NLPCC_SLOT.findall(tagged)):
        _keep_slots(source, turn, pairs)
    return turn


def _tagged_spans(text: str, tagged: str) -> Spans | None:
    """Reads tags such as `<song>heard||meant</song>`, unless the tagged text has other words than the turn."""
    plain, *rest = _NLPCC_SLOT.split(tagged)
    found = []
    for name, inside, after in zip(rest[::3], rest[1::3], rest[2::3], strict=True):
        heard, _, meant = inside.partition("||")
        found.append((len(plain) + _indent(heard), heard.strip(), name, meant.strip()))
        plain += heard + after
    if plain.strip() != text.strip() or not all(heard for _, heard, _, _ in found):
        return None
    shift = _indent(text) - _indent(plain)
    spans = (
        span_of(at + shift, at + shift + len(heard), name, None if meant == heard else meant)
        for at, heard, name, meant in found
    )
    return fitted(text, spans)


def _indent(text: str) -> int:
    return len(text) - len(text.lstrip())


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
