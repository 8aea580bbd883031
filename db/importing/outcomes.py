"""What an import, or the undoing of one, does or would do."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from db.data.imports import Import
from gisnn.errors import InputError
from gisnn.formats.values import listed

TreatAs = Literal["continued", "revised", "new"]
"""The user's answer to a doubt."""


@dataclass(frozen=True)
class Doubt:
    """What the file does not tell, and the user must. Until then nothing is imported."""

    question: str
    answers: tuple[TreatAs, ...]
    replaceable: tuple[Import, ...] = ()


class Undecided(InputError):
    """An import met a doubt that the user had not settled."""

    def __init__(self, doubt: Doubt) -> None:
        super().__init__(f"{doubt.question}\nNothing was imported.")
        self.doubt = doubt


@dataclass
class Undone:
    imports: list[Import]
    dialogues: int = 0
    turns: int = 0
    labels: int = 0  # imported ones
    intents: list[str] = field(default_factory=list)
    kept_turns: int = 0  # that another import needs
    # People's work on the turns that go.
    peoples_labels: int = 0
    mends: int = 0
    flags: int = 0
    backup: Path | None = None  # of the workspace as it was, made where people's work goes

    @property
    def takes_work(self) -> bool:
        return bool(self.peoples_labels or self.mends or self.flags)

    def sentences(self) -> list[str]:
        said = {
            f"Dialogues that go: {self.dialogues:,}; turns: {self.turns:,}; imported labels: {self.labels:,}.": True,
            f"Intents that go: {listed(self.intents)}.": self.intents,
            f"Turns that stay, because another import has them too or continues them: {self.kept_turns:,}.": (
                self.kept_turns
            ),
            f"People's work goes with those turns. Labels: {self.peoples_labels:,}; mends: {self.mends:,}; "
            f"flags: {self.flags:,}.": self.takes_work,
            "Nobody's work is lost.": not self.takes_work,
        }
        return [sentence for sentence, holds in said.items() if holds]


@dataclass
class Imported:
    """Each dialogue of the files counts once among the first four."""

    added: int = 0
    extended: int = 0
    relabelled: int = 0
    unchanged: int = 0
    replaced_labels: int = 0  # current labels that give way to the file's
    overruled_labels: int = 0  # the file's, where a person's label stands
    revised_texts: int = 0
    by_order: int = 0  # recognised by their order, their times or their rare texts, and not by an id
    renamed: int = 0  # added under another id, because theirs names a different dialogue
    copies: int = 0  # added, though a stored dialogue has the same words
    other_split: int = 0  # already there in a split other than the file's, where they stay
    new_intents: list[str] = field(default_factory=list)
    doubt: Doubt | None = None
    undone: Undone | None = None  # the imports that these replace

    @property
    def already_there(self) -> int:
        return self.extended + self.relabelled + self.unchanged

    def summary(self) -> str:
        return (
            f"New dialogues: {self.added:,}; extended: {self.extended:,}; relabelled: {self.relabelled:,}; "
            f"unchanged: {self.unchanged:,}."
        )

    def warnings(self) -> list[str]:
        said = {
            f"Labels replaced by the file's: {self.replaced_labels:,}.": self.replaced_labels,
            f"Texts replaced by the file's: {self.revised_texts:,}.": self.revised_texts,
        }
        return [sentence for sentence, count in said.items() if count]

    def remarks(self) -> list[str]:
        said = {
            f"New intents: {listed(self.new_intents)}.": self.already_there and self.new_intents,
            f"Labels that differ from a person's, which stands: {self.overruled_labels:,}.": self.overruled_labels,
            f"Known without an id, as rows of an earlier import: {self.by_order:,}.": self.by_order,
            f"Stored as FILE:ID, since their ids are taken by other dialogues: {self.renamed:,}.": self.renamed,
            f"New, though a stored dialogue has the same words: {self.copies:,}.": self.copies,
            f"Already in another split, where they stay: {self.other_split:,}.": self.other_split,
        }
        return [sentence for sentence, count in said.items() if count]
