"""Imitates a speech recogniser's slips: a character is heard as another of the same or a near sound."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from random import Random

from gisnn.text.pinyin import readings, spelling, usual_reading

_HOMOPHONES = 0.5  # of the slips; the others keep only the final, as 张 does for 唱


class SoundAlikes:
    """Replacements are drawn from some texts, by how often each character occurs there."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._by_sound: tuple[dict[str, dict[str, int]], ...] = (defaultdict(dict), defaultdict(dict))
        for character, count in sorted(Counter("".join(texts)).items()):
            if reading := usual_reading(ord(character)):
                for table, sound in zip(self._by_sound, spelling(reading), strict=True):
                    table[sound][character] = count

    def slip(self, text: str, rate: float, random: Random) -> str:
        """The text with about `rate` of its Chinese characters misheard."""
        heard = list(text)
        for at, reading in enumerate(readings(text)):
            if reading and random.random() < rate:
                level = int(random.random() >= _HOMOPHONES)
                alike = self._by_sound[level].get(spelling(reading)[level], {})
                if others := {character: count for character, count in alike.items() if character != text[at]}:
                    heard[at] = random.choices(list(others), list(others.values()))[0]
        return "".join(heard)
