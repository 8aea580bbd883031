"""Tells how each character sounds: its syllable and its final (韵母)."""

import re
from functools import cache

import numpy as np
from pypinyin.constants import PHRASES_DICT, PINYIN_DICT
from pypinyin.contrib.tone_convert import to_finals, to_normal
from pypinyin.seg.mmseg import seg

from gisnn.text.keys import Ints, chain, distinct, find
from gisnn.text.tokens import MAX_CHARACTERS, Tokens, code_points

# Everyday words whose heteronym pypinyin misreads. Its own override table is process-wide, so it is left alone.
MISREAD = {
    "还款": "huán kuǎn",
    "还贷": "huán dài",
    "还花呗": "huán huā bei",
    "重置": "chóng zhì",
    "调高": "tiáo gāo",
    "调低": "tiáo dī",
    "调大": "tiáo dà",
    "调小": "tiáo xiǎo",
    "长按": "cháng àn",
    "銀行": "yín háng",
    "音樂": "yīn yuè",
}
_MISREAD_WORD = re.compile("|".join(MISREAD))


def readings(text: str) -> list[str]:
    """Gives toned pinyin for each character in its context, and "" for what is not a Chinese character.

    This reads pypinyin's phrases with its own segmenter, and gives what `lazy_pinyin` does in a fifth of the time.
    """
    result: list[str] = []
    for word in seg.cut(text):
        said = PHRASES_DICT.get(word)
        result += [options[0] for options in said] if said else [usual_reading(ord(character)) for character in word]
    for match in _MISREAD_WORD.finditer(text):
        result[match.start() : match.end()] = MISREAD[match[0]].split()
    return result


@cache
def usual_reading(code: int) -> str:
    return str(PINYIN_DICT.get(code, "")).partition(",")[0]


@cache
def spelling(reading: str) -> tuple[str, str]:
    """Gives the toneless syllable and its final. A syllable with no final, such as 嗯, stands for its own."""
    syllable = to_normal(reading)
    return syllable, to_finals(reading, strict=True) or syllable


def sounds(tokens: Tokens) -> tuple[Ints, Ints]:
    """Gives keys of each token's syllable and final, as `readings` has them, or 0 where it has none.

    Most texts need only a table of characters. pypinyin is asked about those where context may matter.
    """
    codes = tokens.codes
    alphabet, places = np.unique(codes, return_inverse=True)
    table = np.array([_sound_keys(usual_reading(code)) for code in alphabet.tolist()], np.int64)
    keys = table.reshape(-1, 2)[places]
    doubtful = np.flatnonzero(find(_heteronym_pairs(), chain(codes[:-1], codes[1:])) >= 0)
    for index in distinct(np.searchsorted(tokens.origins, doubtful, "right") - 1).tolist():
        said, origin = readings(tokens.texts[index][:MAX_CHARACTERS]), tokens.origins[index]
        keys[origin : origin + len(said)] = [_sound_keys(reading) for reading in said]
    return keys[tokens.starts, 0], keys[tokens.starts, 1]


@cache
def _sound_keys(reading: str) -> tuple[int, ...]:
    return tuple(int.from_bytes(part.encode()) for part in spelling(reading))


@cache
def _heteronym_pairs() -> Ints:
    """Gives two neighbouring characters from each phrase in which a character loses its usual syllable."""
    phrases = {**PHRASES_DICT, **{word: [[r] for r in said.split()] for word, said in MISREAD.items()}}
    usual = {character: usual_reading(ord(character)) for character in set("".join(phrases))}
    pairs = [
        phrase[max(at - 1, 0) :][:2]
        for phrase, said in phrases.items()
        for at, character in enumerate(phrase)
        if said[at][0] != usual[character] and spelling(said[at][0]) != spelling(usual[character])
    ]
    codes = code_points("".join(pairs))
    return distinct(chain(codes[::2], codes[1::2]))


def token_readings(pieces: list[str]) -> list[str]:
    """Gives the pinyin of each of a text's tokens, as it is read within the whole."""
    said = iter(readings("".join(pieces)))
    return [" ".join(filter(None, [next(said) for _ in piece])) for piece in pieces]
