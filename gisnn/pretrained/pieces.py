"""Cuts texts into an encoder's word pieces, links those to our tokens, and packs them into rows without padding."""

from dataclasses import dataclass
from itertools import chain
from typing import Any, Self

import numpy as np

from gisnn.text.keys import Ints, spans
from gisnn.text.tokens import MAX_CHARACTERS, Tokens

_WIDTH = 32  # a row's length is a multiple of this, since each new shape costs a new kernel


@dataclass(frozen=True)
class Pieces:
    """Pieces are those of many texts, one after another, with the marks that the encoder puts around each text."""

    ids: Ints
    lengths: Ints  # [texts]
    links: Ints  # [2, links] a piece and a token that have a character in common
    tokens: int  # how many the texts have

    @classmethod
    def of(cls, tokenizer: Any, tokens: Tokens) -> Self:
        """The encoder reads the characters as our tokens do: in lower case, and with full-width forms folded."""
        folded = tokens.codes.astype("<u4").tobytes().decode("utf-32-le", "replace")
        places = zip(tokens.origins.tolist(), tokens.texts, strict=True)
        found = tokenizer.encode_batch([folded[at : at + min(len(text), MAX_CHARACTERS)] for at, text in places])
        lengths = np.array([len(one) for one in found], np.int64)
        ids = np.fromiter(chain.from_iterable(one.ids for one in found), np.int64)
        edges = np.array([pair for one in found for pair in one.offsets], np.int64).reshape(-1, 2)
        start, end = (edges + np.repeat(tokens.origins, lengths)[:, None]).T
        first = np.searchsorted(tokens.ends, start, "right")
        counts = (np.searchsorted(tokens.starts, end) - first).clip(0) * (end > start)
        links = np.stack([np.repeat(np.arange(len(ids)), counts), spans(first, counts)])
        return cls(ids, lengths, links, len(tokens.starts))

    @property
    def owner(self) -> Ints:
        return np.repeat(np.arange(len(self.lengths)), self.lengths)

    @property
    def positions(self) -> Ints:
        return spans(np.zeros_like(self.lengths), self.lengths)


def packed(lengths: Ints) -> tuple[Ints, tuple[int, int]]:
    """Gives each text's first place in a grid, and the grid's shape.

    The longest text goes first, each into the fullest row that has room, so hardly a place stays empty.
    """
    width = -(-int(lengths.max(initial=1)) // _WIDTH) * _WIDTH
    with_room: list[list[int]] = [[] for _ in range(width + 1)]  # the rows, by their number of free places
    starts, rows, listed = np.empty_like(lengths), 0, lengths.tolist()
    for text in np.argsort(-lengths, kind="stable").tolist():
        free = next((free for free in range(listed[text], width) if with_room[free]), width)
        row, rows = (with_room[free].pop(), rows) if free < width else (rows, rows + 1)
        starts[text] = (row + 1) * width - free
        with_room[free - listed[text]].append(row)
    return starts, (rows, width)
