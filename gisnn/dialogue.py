"""Dialogues, their turns and the labels on them."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

Speaker = Literal["user", "system"]
Split = Literal["train", "val", "test"]
SPLITS: tuple[Split, ...] = ("train", "val", "test")


@dataclass(frozen=True, slots=True)
class Label:
    """One annotator's statement of a turn's intent. `time` is in UTC."""

    intent: str
    annotator: str
    time: datetime | None = None


@dataclass(slots=True)
class Turn:
    """One utterance.

    `intent` is the current label. `labels` says who gave which, oldest first, where that is known.
    A turn whose `target` is false is history only. `meta` holds every other key, such as `time`.
    """

    text: str
    speaker: Speaker = "user"
    intent: str | None = None
    target: bool = True
    meta: dict[str, Any] = field(default_factory=dict)
    labels: tuple[Label, ...] = ()

    @property
    def is_sample(self) -> bool:
        return self.target and self.speaker == "user"


@dataclass(slots=True)
class Dialogue:
    """A conversation. `id` and `split` are None where its file gives none."""

    turns: list[Turn]
    id: str | None = None
    split: Split | None = None
    meta: dict[str, Any] = field(default_factory=dict)
