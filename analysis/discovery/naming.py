"""Names a group by the phrases that its texts have and others lack."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from gisnn.text.tokens import tokenize

Phrase = tuple[str, ...]
_Place = tuple[int, int]  # a text, and a token in it

_MOST_PHRASES, _MOST_TEXTS, _USUAL_TEXTS = 3, 200, 1_500
_LONGEST, _MOST_WORDS = 6, 3
_LEAST_SHARE = 0.1
_SAME_NEIGHBOUR = 0.8  # a phrase that has one neighbour this often is part of a longer one
_NEVER_ALONE = 0.95  # if it has some neighbour this often, two may make up that share, as 首 and 曲 do after 下一
_LEAST_WORTH = 0.2  # beside the first phrase
_LONGEST_NAME = 40
_APOSTROPHE = "ʼ"  # a letter, so that "didn't" is one token
_FUNCTION_WORDS = ENGLISH_STOP_WORDS - {"amount", "back", "bill", "call", "down", "name", "next", "off", "top", "up"}


@dataclass(frozen=True)
class Name:
    """A Name is what a group is called until a person names it."""

    phrases: tuple[str, ...]  # one to three that do not overlap, the most telling first
    covers: float  # the share of the texts that have one of them


@dataclass(frozen=True)
class Namer:
    """A Namer knows in how many of a sample of all texts each phrase occurs."""

    usual: Counter[Phrase]
    texts: int

    @classmethod
    def of(cls, texts: Sequence[str]) -> Self:
        some = [_folded(pieces) for pieces in _pieces(texts[:: len(texts) // _USUAL_TEXTS + 1])]
        return cls(Counter(phrase for text in some for phrase in {one for one, _ in _phrases(text)}), len(some))

    def name(self, texts: Sequence[str]) -> Name:
        """Names texts by their phrases, or by the commonest text if that covers as many. Earlier texts win ties."""
        texts = texts[:: len(texts) // _MOST_TEXTS + 1]
        pieces = _pieces(texts)
        folded, found = [_folded(one) for one in pieces], defaultdict(list)
        for text, tokens in enumerate(folded):
            for phrase, at in _phrases(tokens):
                found[phrase].append((text, at))
        least = max(_LEAST_SHARE * len(folded), 2)
        quality = {one: self._quality(one, places, folded) for one, places in found.items() if len(places) >= least}
        chosen: list[str] = []
        used: set[_Place] = set()
        covered: set[int] = set()
        floor = 0.0

        def worth(phrase: Phrase) -> float:
            free = {text for text, at in found[phrase] if all((text, at + n) not in used for n in range(len(phrase)))}
            if len(free) < least or any(_shown(phrase) in one.lower() for one in chosen):
                return 0
            return quality[phrase] * (len(free) + len(free - covered))

        while quality and len(chosen) < _MOST_PHRASES and worth(best := max(quality, key=worth)) > floor:
            floor = floor or _LEAST_WORTH * worth(best) / 2
            forms = Counter("".join(pieces[text][at : at + len(best)]).strip() for text, at in found[best])
            form = forms.most_common(1)[0][0]
            chosen.append(form if form.isupper() else form.lower())
            used.update((text, at + n) for text, at in found[best] for n in range(len(best)))
            covered.update(text for text, _ in found[best])
        commonest, copies = Counter(texts).most_common(1)[0]
        if copies >= len(covered):
            return Name((_shortened(commonest),), copies / len(texts))
        return Name(tuple(one.replace(_APOSTROPHE, "'") for one in chosen), len(covered) / len(texts))

    def _quality(self, phrase: Phrase, places: list[_Place], texts: list[Phrase]) -> float:
        """Is high for a phrase that is rare elsewhere and reads as a whole, and 0 for a part of a longer one."""
        share = len({text for text, _ in places}) / len(texts)
        quality = share / (share + 4 * self.usual[phrase] / self.texts)
        left = [texts[text][at - 1] if at else "" for text, at in places]
        right = ["".join(texts[text][at + len(phrase) : at + len(phrase) + 1]) for text, at in places]
        if _is_word(phrase[0]) or _is_word(phrase[-1]):
            function = [word in _FUNCTION_WORDS or len(word) == 1 or _APOSTROPHE in word for word in phrase]
            return 0 if function[0] or function[-1] else quality * (len(phrase) - sum(function)) ** 0.6
        if len(phrase) == 1:
            return quality * float(np.mean([not one and not other for one, other in zip(left, right, strict=True)]))
        for side, pairs in ((left, [(one, phrase[0]) for one in left]), (right, [(phrase[-1], one) for one in right])):
            joined = Counter(one for one in side if one.isalpha() and not _is_word(one))
            usual = joined.most_common(2 if joined.total() >= _NEVER_ALONE * len(side) else 1)
            if sum(count for _, count in usual if count > 1) >= _SAME_NEIGHBOUR * len(side):
                return 0
            quality *= 1 - float(np.mean([self._binding(pair) for pair in pairs])) / 2
        return quality * min(len(phrase), 4) ** 0.6

    def _binding(self, pair: Phrase) -> float:
        """Gives from 0 to 1 how surely two characters are one word, by how seldom either occurs without the other."""
        return 2 * self.usual[pair] / (self.usual[pair[:1]] + self.usual[pair[1:]] + 1)


def _pieces(texts: Sequence[str]) -> list[list[str]]:
    tokens = tokenize([text[:200].strip().replace("'", _APOSTROPHE).replace("’", _APOSTROPHE) for text in texts])
    return [tokens.pieces(at) for at in range(len(texts))]


def _folded(pieces: list[str]) -> Phrase:
    return tuple(piece.strip().lower() for piece in pieces)


def _phrases(tokens: Phrase) -> Iterator[tuple[Phrase, int]]:
    """Yields each short run of tokens that has no digit or punctuation, and where it starts."""
    for at, token in enumerate(tokens):
        for end in range(at, min(at + (_MOST_WORDS if _is_word(token) else _LONGEST), len(tokens))):
            if not tokens[end][:1].isalpha():
                break
            yield tokens[at : end + 1], at


def _is_word(token: str) -> bool:
    """Says whether a token is a word of a script with spaces, and not a Chinese character or the like."""
    return len(token) > 1 or token < "\u0e00"


def _shown(phrase: Phrase) -> str:
    return (" " if _is_word(phrase[0]) else "").join(phrase)


def _shortened(text: str) -> str:
    text = " ".join(text.split()).rstrip("。，！？.,!?")
    return text if len(text) <= _LONGEST_NAME else text[: _LONGEST_NAME - 1] + "…"
