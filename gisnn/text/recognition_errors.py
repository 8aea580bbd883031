"""Imitates a speech recogniser's errors: a character is heard as another of the same or a near sound."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cache
from random import Random

from pypinyin.contrib.tone_convert import to_initials

from gisnn.text.pinyin import readings, spelling, usual_reading

_HOMOPHONES = 0.5  # of the errors; the others keep only the final, as 张 does for 唱

HEARINGS = {"syllable": 0.5, "initial": 0.3, "final": 0.2}
"""This is what an error keeps of the sound, and how often, rounded from the real errors in CATSLU."""


class SoundAlikes:
    """Replacements are drawn from some texts, by how often each character occurs there."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._by_sound: tuple[dict[str, dict[str, int]], ...] = (defaultdict(dict), defaultdict(dict))
        for character, count in sorted(Counter("".join(texts)).items()):
            if reading := usual_reading(ord(character)):
                for table, sound in zip(self._by_sound, spelling(reading), strict=True):
                    table[sound][character] = count

    def mishear_share(self, text: str, rate: float, random: Random) -> str:
        """Gives the text with about `rate` of its Chinese characters misheard."""
        heard = list(text)
        for at, reading in enumerate(readings(text)):
            if reading and random.random() < rate:
                level = int(random.random() >= _HOMOPHONES)
                alike = self._by_sound[level].get(spelling(reading)[level], {})
                if others := {character: count for character, count in alike.items() if character != text[at]}:
                    heard[at] = random.choices(list(others), list(others.values()))[0]
        return "".join(heard)

    def mishear(self, text: str, random: Random) -> str:
        """Gives the text with one character misheard in one of the ways of `HEARINGS`, or unchanged if none can be."""
        spoken = [(at, reading) for at, reading in enumerate(readings(text)) if reading]
        way = random.choices(list(HEARINGS), list(HEARINGS.values()))[0]
        for at, reading in random.sample(spoken, len(spoken)):
            syllables = [other for other in self._by_sound[0] if hearing(spelling(reading)[0], other) == way]
            others = {c: n for other in syllables for c, n in self._by_sound[0][other].items() if c != text[at]}
            if others:
                return text[:at] + random.choices(list(others), list(others.values()))[0] + text[at + 1 :]
        return text


@cache
def parts(syllable: str) -> tuple[str, str]:
    """Gives a toneless syllable's initial and final."""
    return to_initials(syllable, strict=True), spelling(syllable)[1]


def hearing(said: str, heard: str) -> str | None:
    """Says how two toneless syllables are alike, as a key of HEARINGS or None."""
    initial, final = (one == other for one, other in zip(parts(said), parts(heard), strict=True))
    return "syllable" if initial and final else "final" if final else "initial" if initial else None
