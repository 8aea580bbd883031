"""Turns a search into a pattern that finds its words in any case and width, or by their sound.

A pattern is made of sets of characters, so no text has to be converted, and it suits both `re` and RE2.
"""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache, lru_cache

from gisnn.errors import InputError

MAX_SOUNDED = 60
"""This is the most characters in a search by sound."""

HAN = re.compile("[〇\u3400-\u9fff]")

_MAX_CUTS = 8  # "xian" is one syllable or two, and a long search can be cut in very many ways
_MIN_PHRASES = 4  # that a second reading of a character must occur in, or rare ones would fill the results
_COMMON_CHARACTERS = range(0x4E00, 0xA000)
# People type these readings, mostly of surnames, which few phrases have.
_TYPED_AS = {"嗯": "en", "〇": "ling", "单": "shan", "仇": "qiu", "区": "ou", "查": "zha"}
_LONGEST_SYLLABLE = len("zhuang")
_USUAL_WIDTH = {
    chr(code): chr(int(decomposed.split()[1], 16))
    for code in (0x3000, *range(0xFF01, 0xFFEF))
    if (decomposed := unicodedata.decomposition(chr(code)))
}
"""Maps each full-width or half-width form to the usual character."""

_LETTER = "[a-zA-Zà-ǜ]"
_PIECE = re.compile(f"(?P<word>{_LETTER}+(?:(?<=[ln]u):{_LETTER}*)?)(?P<tone>[1-5]?)|[\\s'’]+|(?P<other>.)", re.DOTALL)
_BETWEEN = "[ \u3000'’]*"  # some recognisers put spaces between words


@lru_cache(4096)
def forms(character: str) -> str:
    """Gives the character in each case and width."""
    usual = _USUAL_WIDTH.get(character, character)
    cases = {one for one in (usual, usual.lower(), usual.upper()) if len(one) == 1}
    return "".join(sorted(cases | {other for other, one in _USUAL_WIDTH.items() if one in cases}))


def written_pattern(words: str) -> str:
    """Gives the pattern that finds the words in any case and width: `ok,` finds `ＯＫ，`."""
    return "".join(f"[{re.escape(forms(character))}]" for character in words)


@lru_cache(64)
def sound_pattern(search: str) -> str:
    """Gives the pattern that finds the search as it is written, and Chinese that has the same syllables in any tones.

    The search may mix pinyin, characters and other text. A character in it is read in its context. One in the text
    may have any of its common readings, since a recogniser may have meant either.
    """
    from gisnn.text.pinyin import readings, spelling

    if len(search) > MAX_SOUNDED:
        raise InputError(
            "A search by pinyin may have {most} characters, not {count:,}.", most=MAX_SOUNDED, count=len(search)
        )
    usual, characters, parts = _usual(search), _characters_by_syllable(), []
    said = readings(usual) if HAN.search(usual) else [""] * len(usual)
    for piece in _PIECE.finditer(usual):
        if piece["word"] and (cuts := _cuts(piece["word"])):
            spoken = [_BETWEEN.join(f"[{characters[syllable]}]" for syllable in cut) for cut in cuts]
            digit = f"{written_pattern(piece['tone'])}?" if piece["tone"] else ""  # it may be no tone, as in 第3集
            parts.append(f"(?:{'|'.join([written_pattern(piece['word']), *spoken])}){digit}")
        elif piece["other"] and (reading := said[piece.start()]):
            parts.append(f"[{piece[0]}{characters.get(spelling(reading)[0], '')}]")
        elif piece["word"] or piece["other"]:
            parts.append(written_pattern(piece[0]))
    return "|".join(filter(None, [_BETWEEN.join(parts), written_pattern(search)]))


def has_pinyin(search: str) -> bool:
    """Says whether some word of a search is made of whole syllables, and the search can be made by sound."""
    words = (piece["word"] for piece in _PIECE.finditer(_usual(search)) if piece["word"])
    return len(search) <= MAX_SOUNDED and any(map(_cuts, words))


def _usual(search: str) -> str:
    """Undoes the full-width letters and the separate tone marks that an input method may have typed."""
    return unicodedata.normalize("NFC", search).translate(str.maketrans(_USUAL_WIDTH))


def _cuts(word: str) -> Sequence[tuple[str, ...]]:
    """Gives the ways to cut a word into whole syllables, those with the fewest first."""
    letters = re.sub("u[:\u0308]", "v", unicodedata.normalize("NFD", word.lower()))
    letters = re.sub("[\u0300\u0301\u0304\u030c]", "", letters)
    syllables = _characters_by_syllable()
    cuts: list[list[tuple[str, ...]]] = [[()]]  # of each beginning of the letters
    for end in range(1, len(letters) + 1):
        starts = [at for at in range(max(end - _LONGEST_SYLLABLE, 0), end) if letters[at:end] in syllables]
        longer = [(*cut, letters[start:end]) for start in starts for cut in cuts[start]]
        cuts.append(sorted(longer, key=len)[:_MAX_CUTS])
    return cuts[-1]


@cache
def _characters_by_syllable() -> dict[str, str]:
    """Gives the characters that are commonly read as each toneless syllable, in each way that it is typed."""
    from pypinyin.constants import PHRASES_DICT

    from gisnn.text.pinyin import MISREAD, spelling, usual_reading

    spoken = (options[0] for said in PHRASES_DICT.values() for options in said)
    in_phrases = Counter(zip("".join(PHRASES_DICT), spoken, strict=True))
    readings = [pair for pair, count in in_phrases.items() if count >= _MIN_PHRASES]
    readings += [pair for word, said in MISREAD.items() for pair in zip(word, said.split(), strict=True)]
    readings += [*((chr(code), usual_reading(code)) for code in _COMMON_CHARACTERS), *_TYPED_AS.items()]
    characters: dict[str, set[str]] = defaultdict(set)
    for character, reading in readings:
        characters[spelling(reading)[0]].add(character)
    found = {syllable: "".join(sorted(own)) for syllable, own in characters.items() if re.search("[aeiouv]", syllable)}
    # Where ü cannot be mistaken for u, it is typed as either.
    found |= {f"{one[0]}v{one[2:]}": own for one, own in found.items() if re.match("[jqxy]u", one)}
    return found | {"lue": found["lve"], "nue": found["nve"]}
