"""Says where an outside model's answers come from, in a form that is safe to store and to show."""

from dataclasses import dataclass
from typing import Literal

Kind = Literal["file", "log", "python", "url", "hf"]
Takes = Literal["text", "texts", "turns", "dialogues"]
Api = Literal["gisnn", "rasa"]

HIDDEN = "…"
"""This stands in a stored or shown URL for each part that may be a secret."""

MAX_NAMES = 2_000
"""A model that gives more different answers than this is not answering with intents."""


@dataclass(frozen=True)
class Origin:
    """An Origin is stored with an outside run. It holds no secret, and it never suffices to call the model."""

    kind: Kind
    address: str  # a file's or a column's name, MODULE:NAME, a URL without its secrets, or a classifier's name
    form: str | None = None  # what a function `Takes`, which `Api` a URL speaks, or a log's column of confidences
    history: int = 0  # how many earlier turns it is given
    separator: str = "\n"  # what joins those turns for a model that takes one text
    batch: int = 256  # how many samples it is asked about at a time
    timeout: float = 30  # how many seconds one call may take
    digest: str | None = None  # of a classifier's files
    key: str = ""  # random, so that an allowance is for one run alone

    @property
    def title(self) -> str:
        """Gives the address, without the revision of a classifier on the hub."""
        return self.address.partition("@")[0] if self.kind == "hf" else self.address

    @property
    def callable(self) -> bool:
        return self.kind not in ("file", "log")


@dataclass(frozen=True)
class Access:
    """An Access is what else it takes to call a model. It stays on its owner's machine, outside the workspace."""

    folder: str | None = None  # that a function is imported from, or that holds a classifier
    url: str | None = None  # whole, with any token in it
    token: str | None = None

    def __repr__(self) -> str:
        return "Access(...)"
