"""Measures how unlikely it is that one name was heard as another, by an edit distance over pinyin.

Costs are rough negative log probabilities, set by hand from phonetics. Stored name lists hold keys made of `spoken`
forms and of sound classes, so changing either changes the model format.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray
from pypinyin.constants import PHRASES_DICT, PINYIN_DICT
from pypinyin.contrib.tone_convert import to_initials

from gisnn.text.keys import Floats, Ints
from gisnn.text.pinyin import spelling
from gisnn.text.tokens import code_points

HOMOPHONE = 3.0
"""This is the cost of another character with the same reading. No edit is cheaper."""

_OTHER_TONE, _SECOND_READING, _MERGED, _NEAR, _FAR, _UNRELATED, _SWAP = 0.5, 0.5, 1.0, 2.5, 4.5, 11.0, 3.0
_OTHER_LETTER = 6.0
_SYLLABLES_A_LETTER = 0.4
# These are indexed by kind of character: a letter, a Chinese character, a particle, a numeral.
_DROPPED = np.array([4.0, 5.5, 3.5, 5.5], np.float32)
_ADDED = np.array([4.5, 8.5, 5.0, 8.5], np.float32)
_LETTER, _CHINESE, _PARTICLE, _NUMERAL = range(4)
_PARTICLES, _NUMERALS = "的了儿啊呀吧呢啦吗嘛哦之着个", "零一二三四五六七八九"

# Many speakers make no difference between each of these and its value, so the two are one sound class.
_MERGED_INITIALS = {"zh": "z", "ch": "c", "sh": "s", "n": "l", "r": "l", "f": "h"}
_MERGED_FINALS = {
    "ang": "an",
    "eng": "en",
    "ing": "in",
    "iang": "ian",
    "uang": "uan",
    "ueng": "uen",
    "uo": "o",
    "v": "i",
}
# The initials of a group share their place or their manner of articulation. "" is a syllable without one.
_NEAR_INITIALS = [
    *(group.split() for group in ("b p m f", "d t n l", "g k h", "j q x", "z c s zh ch sh", "sh r")),
    *(group.split() for group in ("j z zh", "q c ch", "x s sh", "b d g", "p t k")),
    ["", "m", "n", "l", "r"],
    ["", "h", "f"],
]
_FINAL_PARTS = re.compile(r"([iuv]?)([aeo]?)(.*)")  # medial, main vowel, ending
_SILENT, _NUMBER = re.compile(r"[\W_]+"), re.compile("[0-9]+")
_DIGITS = str.maketrans("0123456789", _NUMERALS)
_SECOND_READING_SHARE = 0.05


def spoken(text: str) -> str:
    """Gives a text as it is compared: in lower case, without spaces or punctuation, and with its digits read out."""
    plain = _SILENT.sub("", unicodedata.normalize("NFKC", text).lower())
    return _NUMBER.sub(_read_number, plain) or text.strip()


def _read_number(number: re.Match[str]) -> str:
    """Reads 10 to 99 as numbers, and all else digit by digit, as years and codes are read."""
    digits = number[0].translate(_DIGITS)
    if len(digits) != 2 or digits[0] == "零":
        return digits
    return f"{digits[0].strip('一')}十{digits[1].strip('零')}"


@dataclass(frozen=True)
class Strings:
    """Strings hold many texts as one run of code points."""

    codes: NDArray[np.integer]
    offsets: NDArray[np.integer]  # [texts + 1]

    @classmethod
    def of(cls, texts: Sequence[str]) -> "Strings":
        return cls(code_points("".join(texts)).astype(np.int32), np.cumsum([0, *map(len, texts)]))

    def __getitem__(self, index: int) -> str:
        return "".join(map(chr, self.codes[self.offsets[index] : self.offsets[index + 1]].tolist()))

    def lengths(self, rows: Ints) -> Ints:
        return self.offsets[rows + 1] - self.offsets[rows]

    def columns(self, rows: Ints) -> NDArray[np.integer]:
        """Gives these texts as [longest, rows]. What follows the end of a shorter one is arbitrary."""
        return self.codes.take(self.offsets[rows] + np.arange(self.lengths(rows).max())[:, None], mode="clip")


@dataclass(frozen=True)
class Sounds:
    """Sounds are the tables of how characters are read. Characters that are read alike share a row."""

    row: NDArray[np.int16]  # [code points] 0 for all that is not Chinese
    kind: Ints  # [rows]
    costs: Floats  # [rows, rows] of hearing one character for another
    initial: Ints  # [2, rows] keys of the merged initial, in the usual reading and in the second
    final: Ints  # [2, rows]


def syllables(texts: Strings) -> Floats:
    """Estimates how many syllables each text has."""
    chinese = np.diff(np.append(0, np.cumsum(sound_tables().row[texts.codes] > 0))[texts.offsets])
    return chinese + _SYLLABLES_A_LETTER * (np.diff(texts.offsets) - chinese)


def distances(heard: Strings, heard_rows: Ints, names: Strings, name_rows: Ints) -> Floats:
    """Gives the cost of hearing each name as the text paired with it. There must be a pair, and no empty text."""
    tables = sound_tables()
    ours, theirs = heard.columns(heard_rows), names.columns(name_rows)
    heard_ends, ends, pairs = heard.lengths(heard_rows), names.lengths(name_rows), np.arange(len(name_rows))
    our_sounds, their_sounds = tables.row[ours].astype(np.int32), tables.row[theirs]
    our_kinds, their_kinds = tables.kind[our_sounds], tables.kind[their_sounds]
    changed = tables.costs.take(our_sounds[:, None] * len(tables.kind) + their_sounds)  # [heard, name, pairs]
    changed *= ours[:, None] != theirs
    swapped = changed[1:, :-1] + changed[:-1, 1:] + _SWAP
    swapped[:, :, ends < 3] = np.inf  # two syllables in the other order are another word
    added = _ADDED[our_kinds]

    # The table holds each cost less that of dropping the name so far, which makes a run of drops a running minimum.
    dropped = _DROPPED[their_kinds]
    changed -= dropped
    swapped -= dropped[1:] + dropped[:-1]
    table = np.zeros((len(ours) + 1, len(theirs) + 1, len(name_rows)), np.float32)
    for at, row in enumerate(table[1:]):
        np.add(table[at], added[at], out=row)
        np.minimum(row[1:], table[at, :-1] + changed[at], out=row[1:])
        if at:
            np.minimum(row[2:], table[at - 1, :-2] + swapped[at - 1], out=row[2:])
        np.minimum.accumulate(row, out=row)
    costs = table[heard_ends, ends, pairs] + dropped.cumsum(0)[ends - 1, pairs]

    # 第1集 and 第2集 are different names, however long the rest is.
    both = min(len(ours), len(theirs))
    numerals = (our_kinds[:both] == _NUMERAL) & (their_kinds[:both] == _NUMERAL) & (np.arange(both)[:, None] < ends)
    renumbered = (heard_ends == ends) & (numerals & (ours[:both] != theirs[:both])).any(0)
    return np.where(renumbered, np.inf, costs)


@cache
def sound_tables() -> Sounds:
    """Builds the tables, once in a process."""
    second = _second_readings()
    kinds = dict.fromkeys(map(ord, _PARTICLES), _PARTICLE) | dict.fromkeys(map(ord, _NUMERALS), _NUMERAL)
    rows, row = {("", "", _LETTER): 0}, np.zeros(0x110000, np.int16)
    for code, listed in PINYIN_DICT.items():
        usual = listed.partition(",")[0]
        row[code] = rows.setdefault((usual, second.get(code, usual), kinds.get(code, _CHINESE)), len(rows))
    usuals, seconds, kind = (np.array(column) for column in zip(*rows, strict=True))
    readings, which = np.unique([usuals, seconds], return_inverse=True)
    which = which.reshape(2, -1)
    initials, finals, tones = zip(*map(_parts, readings.tolist()), strict=True)

    initial, final = _pairwise(initials, _initial_cost), _pairwise(finals, _final_cost)
    costs = HOMOPHONE + initial + final + np.minimum(initial, final) + _pairwise(tones, _tone_cost)
    costs = np.minimum(costs[which[0]], costs[which[1]] + _SECOND_READING)
    costs = np.minimum(costs.take(which[0], 1), costs.take(which[1], 1) + _SECOND_READING).clip(max=_UNRELATED)
    costs[0] = costs[:, 0] = _UNRELATED
    costs[0, 0] = _OTHER_LETTER
    keys = (
        np.array([int.from_bytes(merged.get(part, part).encode()) for part in parts])[which]
        for parts, merged in ((initials, _MERGED_INITIALS), (finals, _MERGED_FINALS))
    )
    return Sounds(row, kind, costs, *keys)


def _second_readings() -> dict[int, str]:
    """Gives characters' commonest other syllables in pypinyin's phrases. Its dictionary has many that nobody says."""
    characters = "".join(PHRASES_DICT)
    said = [options[0] for phrase in PHRASES_DICT.values() for options in phrase]
    totals, second = Counter(characters), dict[int, str]()
    for (character, reading), count in Counter(zip(characters, said, strict=True)).most_common():
        usual = PINYIN_DICT.get(ord(character), reading).partition(",")[0]
        common = count >= _SECOND_READING_SHARE * totals[character]
        if reading != usual and common and spelling(reading) != spelling(usual):
            second.setdefault(ord(character), reading)
    return second


def _parts(reading: str) -> tuple[str, str, str]:
    """Gives a reading's initial, final and tone mark."""
    syllable, final = spelling(reading)
    initial = to_initials(syllable, strict=True)
    if final == "i" and initial in ("z", "c", "s", "zh", "ch", "sh", "r"):
        final = "-i"  # the vowel of 四 and 是 is not that of 西
    return initial, final, re.sub("[a-z\u0308]", "", unicodedata.normalize("NFD", reading))


def _pairwise(parts: Sequence[str], cost: Callable[[str, str], float]) -> Floats:
    kinds, which = np.unique(parts, return_inverse=True)
    table = [[0 if one == other else cost(one, other) for other in kinds.tolist()] for one in kinds.tolist()]
    return np.array(table, np.float32)[which].take(which, 1)


def _tone_cost(one: str, other: str) -> float:
    return _OTHER_TONE


def _initial_cost(one: str, other: str) -> float:
    if _MERGED_INITIALS.get(one, one) == _MERGED_INITIALS.get(other, other):
        return _MERGED
    return _NEAR if any(one in group and other in group for group in _NEAR_INITIALS) else _FAR


def _final_cost(one: str, other: str) -> float:
    one, other = _MERGED_FINALS.get(one, one), _MERGED_FINALS.get(other, other)
    parts = (_FINAL_PARTS.findall(final.replace("ng", "n"))[0] for final in (one, other))
    differences = sum(ours != theirs for ours, theirs in zip(*parts, strict=True))
    return (_MERGED, _NEAR, _FAR, _UNRELATED)[differences]
