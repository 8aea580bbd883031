"""Holds many dialogues as flat arrays, which is the form in which models read them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np

from gisnn.bulk import without_gc
from gisnn.data.copies import choose_splits, content_key, key_of, opening_key
from gisnn.dialogue import SPLITS, Dialogue
from gisnn.spans import Spans
from gisnn.text.keys import Bools, Ints

TRAIN, VAL, TEST = range(len(SPLITS))
NO_LABEL = -1


@dataclass(frozen=True)
class Corpus:
    """A Corpus has a row for each turn, dialogue after dialogue. A sample is named by its row."""

    texts: list[str]  # each distinct text once
    intents: list[str]
    text: Ints  # place in `texts`
    position: Ints  # within the dialogue, from 0
    system: Bools
    target: Bools  # whether the row is a sample
    label: Ints  # place in `intents`, or NO_LABEL
    split: Ints  # TRAIN, VAL or TEST
    spans: Mapping[int, Spans] = field(default_factory=dict)  # by row, for the turns that have been annotated

    @classmethod
    @without_gc()
    def from_rows(cls, rows: Iterable[Sequence], spans: Mapping[int, Spans] | None = None) -> Self:
        """Builds a corpus from (text, position, speaker, target, intent or None, split) for each turn."""
        text, position, speaker, target, intent, split = list(zip(*rows, strict=True)) or [()] * 6
        texts = {value: place for place, value in enumerate(dict.fromkeys(text))}
        intents = sorted(set(intent) - {None})
        labels = {None: NO_LABEL} | {name: place for place, name in enumerate(intents)}
        system = np.array([who == "system" for who in speaker], bool)
        return cls(
            texts=list(texts),
            intents=intents,
            text=np.array([texts[value] for value in text], np.int64),
            position=np.array(position, np.int64),
            system=system,
            target=np.array(target, bool) & ~system,
            label=np.array([labels[name] for name in intent], np.int64),
            split=np.array([SPLITS.index(name) for name in split], np.int64),
            spans=spans or {},
        )

    @classmethod
    def from_dialogues(cls, dialogues: Sequence[Dialogue], *, for_training: bool = False) -> Self:
        """Splits are worked out only `for_training`."""
        splits: Sequence[str] = ["test"] * len(dialogues)
        if for_training:
            splits = choose_splits(dialogues, [(content_key(one.turns), opening_key(one.turns)) for one in dialogues])
        rows = (
            (turn.text, position, turn.speaker, turn.target, turn.intent, split)
            for dialogue, split in zip(dialogues, splits, strict=True)
            for position, turn in enumerate(dialogue.turns)
        )
        turns = enumerate(turn for dialogue in dialogues for turn in dialogue.turns)
        return cls.from_rows(rows, {row: turn.spans for row, turn in turns if turn.spans is not None})

    def select(self, keep: Bools) -> Self:
        """Gives only the kept rows, which must be whole dialogues, and only their texts and intents."""
        used, text = np.unique(self.text[keep], return_inverse=True)
        label, places = self.label[keep], np.cumsum(keep) - 1
        named = np.unique(label[label != NO_LABEL])
        return type(self)(
            texts=[self.texts[place] for place in used.tolist()],
            intents=[self.intents[place] for place in named.tolist()],
            text=text,
            position=self.position[keep],
            system=self.system[keep],
            target=self.target[keep],
            label=np.where(label == NO_LABEL, NO_LABEL, np.searchsorted(named, label)),
            split=self.split[keep],
            spans={int(places[row]): spans for row, spans in self.spans.items() if keep[row]},
        )

    def drawn(self, share: float) -> Bools:
        """Marks about that share of the dialogues for `select`, at random, and the same ones each time."""
        return np.random.default_rng(0).random(len(self.text))[self.dialogue] < share

    def texts_at(self, rows: Ints) -> list[str]:
        return [self.texts[text] for text in self.text[rows].tolist()]

    def labelled(self, split: int) -> Ints:
        return np.flatnonzero(self.target & (self.label != NO_LABEL) & (self.split == split))

    def history(self, rows: Ints, window: int) -> tuple[Ints, Ints]:
        """Gives the rows of each sample's last `window` earlier turns, oldest first, and how many there are.

        Past that many, a line is filled with the sample's own row.
        """
        depth = np.minimum(self.position[rows], window)
        steps = np.arange(depth.max(initial=0))
        return np.minimum((rows - depth)[:, None] + steps, rows[:, None]), depth

    @cached_property
    def dialogue(self) -> Ints:
        """Gives each row's dialogue, counted from 0."""
        return np.cumsum(self.position == 0) - 1

    @cached_property
    def previous(self) -> Ints:
        """Gives the row of the previous user turn in the same dialogue, or -1."""
        rows = np.arange(len(self.text))
        latest = np.maximum.accumulate(np.where(self.system, -1, rows))
        before = np.append(-1, latest)[:-1]
        return np.where(before >= rows - self.position, before, -1)


def corpus_keys(corpus: Corpus) -> Ints:
    """Gives the `content_key` of each dialogue of a corpus, in order."""
    rows = zip(corpus.system.tolist(), corpus.text.tolist(), strict=True)
    said = ["us"[system] + corpus.texts[text] for system, text in rows]
    edges = [*np.flatnonzero(corpus.position == 0).tolist(), len(said)]
    return np.array([key_of("\0".join(said[start:end])) for start, end in pairwise(edges)], np.int64)
