"""Defines dialogues, their turns and the labels on them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

from gisnn.errors import InputError
from gisnn.spans import Spans

Speaker = Literal["user", "system"]
Split = Literal["train", "val", "test"]
SPLITS: tuple[Split, ...] = ("train", "val", "test")
ORIGINAL = "original_text"
"""This key of a mended turn's metadata keeps its text as it was imported."""


@dataclass(frozen=True, slots=True)
class Label:
    """A Label is one annotator's statement of a turn's intent. `time` is in UTC."""

    intent: str
    annotator: str
    time: datetime | None = None


@dataclass(slots=True)
class Turn:
    """A Turn is one utterance.

    `intent` is the current label. `labels` says who gave which, oldest first, where that is known.
    A turn whose `target` is false is history only. `meta` holds every other key, such as `time`.
    """

    text: str
    speaker: Speaker = "user"
    intent: str | None = None
    target: bool = True
    meta: dict[str, Any] = field(default_factory=dict)
    labels: tuple[Label, ...] = ()
    number: int | None = field(default=None, compare=False, repr=False)  # in its file's column of turn numbers
    spans: Spans | None = None  # None where the turn has not been annotated

    @property
    def heard(self) -> str:
        """Gives the text before anybody mended it."""
        return str(self.meta[ORIGINAL]) if ORIGINAL in self.meta else self.text

    @property
    def is_sample(self) -> bool:
        return self.target and self.speaker == "user"


@dataclass(slots=True)
class Dialogue:
    """A Dialogue is a conversation. `id` and `split` are None where its file gives none."""

    turns: list[Turn]
    id: str | None = None
    split: Split | None = None
    meta: dict[str, Any] = field(default_factory=dict)
    is_row: bool = field(default=False, compare=False, repr=False)  # its id names a row of its file, and no session


DialogueLike = Dialogue | Sequence[Turn | str] | str


def as_dialogue(turns: DialogueLike) -> Dialogue:
    """Gives the dialogue whose last turn is to be classified. A string is a user's turn."""
    if not isinstance(turns, Dialogue):
        listed = turns if isinstance(turns, Iterable) and not isinstance(turns, str) else [turns]
        turns = Dialogue([Turn(turn) if isinstance(turn, str) else turn for turn in listed])
    for turn in turns.turns:
        if not isinstance(turn, Turn) or not isinstance(turn.text, str):
            raise InputError("A turn is a string or a gisnn.Turn, not {turn!r}.", turn=turn)
        if turn.speaker not in ("user", "system"):
            raise InputError("A turn's speaker is 'user' or 'system', not {speaker!r}.", speaker=turn.speaker)
    if not turns.turns or not turns.turns[-1].text.strip():
        raise InputError("There is nothing to classify: the last turn is empty.")
    if turns.turns[-1].speaker != "user":
        raise InputError("There is nothing to classify: the last turn is the system's.")
    return turns
