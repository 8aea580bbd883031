"""Splits texts into tokens: a word in scripts that space their words, otherwise a character."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from gisnn.text.keys import Bools, Ints, chain, spans

MAX_CHARACTERS = 512
"""A model reads this much of a turn."""

SPACE = ord(" ")


@dataclass(frozen=True)
class Tokens:
    """Tokens hold many texts as one run of characters, with a space before and after each text."""

    texts: Sequence[str]
    codes: Ints  # [characters] folded code points
    in_word: Bools  # [characters]
    origins: Ints  # [texts] where each text starts in `codes`
    starts: Ints  # [tokens] where each token starts in `codes`
    keys: Ints  # [tokens]
    owner: Ints  # [tokens] the text that each belongs to
    offsets: Ints  # [texts + 1] text i has tokens offsets[i]:offsets[i + 1], and at least one

    @cached_property
    def ends(self) -> Ints:
        """Gives where each token ends in `codes`."""
        ends = self.starts + 1
        ends[self.in_word[self.starts]] = np.flatnonzero(self.in_word & ~np.roll(self.in_word, -1)) + 1
        return ends

    def pieces(self, index: int) -> list[str]:
        """Cuts one text at its tokens. Spaces stay with the token before them, so the pieces join to the text."""
        text = self.texts[index]
        cuts = (self.starts[self.offsets[index] + 1 : self.offsets[index + 1]] - self.origins[index]).tolist()
        return [text[start:end] for start, end in zip([0, *cuts], [*cuts, len(text)], strict=True)]

    def deletions(self, index: int) -> list[str]:
        """Gives one text without each of its tokens in turn."""
        pieces = self.pieces(index)
        return ["".join(pieces[:at] + pieces[at + 1 :]) for at in range(len(pieces))]


def tokenize(texts: Sequence[str]) -> Tokens:
    """Case and full-width forms are folded one character for one, so positions match the texts."""
    read = [text[:MAX_CHARACTERS] or " " for text in texts]
    sizes = np.fromiter(map(len, read), np.int64, len(read)) + 2
    origins = np.cumsum(sizes) - sizes + 1
    raw = code_points(f" {'  '.join(read)} " if read else "")
    alphabet, places = np.unique(raw, return_inverse=True)
    folded = np.array([_fold(code) for code in alphabet.tolist()], np.int64).reshape(-1, 2)
    codes, in_word = folded[places, 0], folded[places, 1].astype(bool)

    begins = (codes != SPACE) & ~(in_word & np.roll(in_word, 1))
    if len(read):
        begins[origins[~np.logical_or.reduceat(begins, origins)]] = True  # a blank text is one token
    starts = np.flatnonzero(begins)
    keys = codes[starts]
    words = np.flatnonzero(in_word[starts])
    if len(words):
        lengths = np.flatnonzero(in_word & ~np.roll(in_word, -1)) + 1 - starts[words]
        letters = chain(codes[in_word], spans(np.zeros_like(lengths), lengths))
        keys[words] = np.add.reduceat(chain(letters, 0), np.cumsum(lengths) - lengths)
    offsets = np.append(np.searchsorted(starts, origins), len(starts))
    owner = np.repeat(np.arange(len(read)), np.diff(offsets))
    return Tokens(texts, codes, in_word, origins, starts, keys, owner, offsets)


def code_points(text: str) -> Ints:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4").astype(np.int64)


@cache
def _fold(code: int) -> tuple[int, bool]:
    """Gives the character as the model sees it, and whether it can be part of a word."""
    character = chr(code)
    if character.isspace():
        return SPACE, False
    plain = unicodedata.normalize("NFKC", character).lower()
    if len(plain) == 1:
        code = ord(plain)
    spaced_script = code < 0x0E00 or 0x1E00 <= code < 0x2000  # Thai and all after it use no spaces
    return code, spaced_script and unicodedata.category(chr(code))[0] in "LM"
