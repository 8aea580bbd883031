"""Finds what a speech recogniser may have misheard: a likelier word of near-equal sound."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cache
from math import inf, log

from gisnn.text.pinyin import spelling, usual_reading
from gisnn.text.recognition_errors import parts
from gisnn.text.tokens import MAX_CHARACTERS

_SIZES = (2, 3, 4, 5)
_LEAST_USES = 4  # of a word that may be proposed
_MANY_TEXTS = 20_000
_LIKELIER = 4  # times as many uses as the word that it replaces
_LEAST_GAIN = 3.0  # in the log-probability of the whole text
_DISCOUNT = 0.75
_PROPOSED = 3

# Sounds that speakers and recognisers commonly confuse: retroflex or not, aspirated or not, and the nasal endings.
_INITIALS = dict(c="z", zh="z", ch="z", sh="s", q="j", p="b", t="d", k="g", n="l", r="l", h="f")  # noqa: C408
_CHINESE = re.compile("[\u3400-\u9fff]+")


@cache
def _syllable(character: str) -> str:
    return spelling(usual_reading(ord(character)))[0] or character


@cache
def _blurred(character: str) -> str:
    initial, final = parts(_syllable(character))
    return f"{_INITIALS.get(initial, initial)}{final.removesuffix('g')} "


def _uses_needed(heard: str, word: str) -> float:
    """Most names sound like some word. The less that a word keeps of what was heard, the commoner it must be."""
    kept = sum(old == new for old, new in zip(heard, word, strict=True))
    near = sum(_syllable(old) != _syllable(new) for old, new in zip(heard, word, strict=True))
    if not kept or near > 1 or (near and len(word) - kept > 1):
        return inf
    return _LEAST_USES * (1 if kept > 1 else 10) * (4 if near else 1)


class Corrector:
    """A Corrector knows the words of some texts (runs of two to five Chinese characters) and their trigrams."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._texts = {text[:MAX_CHARACTERS] for text in texts}
        self._scale = min(len(self._texts) / _MANY_TEXTS, 1) ** 0.5  # among fewer texts, a few uses say more
        self._uses: Counter[str] = Counter()
        for text in self._texts:
            self._uses.update(_runs(text))
        self._followers = Counter(run[:-1] for run in self._uses if 0 < len(run) <= 3)
        self._words: dict[str, list[str]] = defaultdict(list)
        for run, uses in self._uses.items():
            if uses >= _LEAST_USES and len(run) in _SIZES and _CHINESE.fullmatch(run):
                self._words["".join(map(_blurred, run))].append(run)

    def corrections(self, text: str) -> list[str]:
        """Gives the text with one word replaced, the likeliest first. A known text's own words are not counted."""
        read = text[:MAX_CHARACTERS]
        own = _runs(read) if read in self._texts else Counter()
        sounds, found = list(map(_blurred, read)), set()
        for size in _SIZES:
            for at in range(len(read) - size + 1):
                heard = read[at : at + size]
                for word in self._words.get("".join(sounds[at : at + size]), ()):
                    rivals = _LIKELIER * (self._uses[heard] - own[heard])
                    least = max(rivals, self._scale * _uses_needed(heard, word), _LEAST_USES)
                    if self._uses[word] - own[word] >= least:
                        found.add(read[:at] + word + read[at + size :])
        if not found:
            return []
        usual, gains = self._log_probability(read, own), {}
        for corrected in found:
            gains[corrected] = self._log_probability(corrected, own) - usual
        best = sorted(gains, key=lambda corrected: (-gains[corrected], corrected))[:_PROPOSED]
        return [corrected + text[len(read) :] for corrected in best if gains[corrected] >= _LEAST_GAIN]

    def _log_probability(self, text: str, own: Counter[str]) -> float:
        """Scores a text by interpolated absolute discounting, with the runs in `own` left out."""
        text, total = f"\2{text}\3", 0.0
        for end in range(1, len(text)):
            chance = 1 / 5000
            for start in range(end, max(end - 3, -1), -1):
                context, run = text[start:end], text[start : end + 1]
                if (seen := self._uses[context] - own[context]) > 0:
                    spared = _DISCOUNT * min(self._followers[context], seen)
                    chance = (max(self._uses[run] - own[run] - _DISCOUNT, 0) + spared * chance) / seen
            total += log(chance)
        return total


def _runs(text: str) -> Counter[str]:
    """Counts a text's runs of characters, the empty one included, with marks for the text's two ends."""
    text = f"\2{text}\3"
    return Counter(text[at : at + size] for size in range(_SIZES[-1] + 1) for at in range(len(text) - size + 1))
