"""Describes what an import, or the undoing of one, does or would do."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from db.data.imports import Import
from gisnn.errors import InputError
from gisnn.formats.audio.finding import Account
from gisnn.formats.values import listed
from gisnn.messages import Message, lines

TreatAs = Literal["continued", "revised", "new"]
"""TreatAs is the user's answer to a doubt."""


@dataclass(frozen=True)
class Doubt:
    """A Doubt is a question that the file leaves open and the user must answer. Until then nothing is imported."""

    question: str
    answers: tuple[TreatAs, ...]
    replaceable: tuple[Import, ...] = ()


class Undecided(InputError):
    """Undecided reports that an import met a doubt that the user had not settled."""

    def __init__(self, doubt: Doubt) -> None:
        super().__init__(lines([doubt.question, Message("Nothing was imported.")]))
        self.doubt = doubt


@dataclass
class Undone:
    imports: list[Import]
    dialogues: int = 0
    turns: int = 0
    labels: int = 0  # imported ones
    intents: list[str] = field(default_factory=list)
    slots: list[str] = field(default_factory=list)
    kept_turns: int = 0  # that another import needs
    answers: int = 0  # from files of predictions, which cannot be worked out again
    clips: int = 0  # that no turn is left with
    # People's work on the turns that go.
    peoples_labels: int = 0
    peoples_spans: int = 0  # turns
    mends: int = 0
    flags: int = 0
    backup: Path | None = None  # of the workspace as it was, made where people's work goes

    @property
    def takes_work(self) -> bool:
        return bool(self.peoples_labels or self.peoples_spans or self.mends or self.flags)

    def sentences(self) -> list[str]:
        going = {"dialogues": self.dialogues, "turns": self.turns, "labels": self.labels}
        work = {"labels": self.peoples_labels, "mends": self.mends, "flags": self.flags}
        lost = Message(
            "People's work goes with those turns. Labels: {labels:,}; mends: {mends:,}; flags: {flags:,}.", **work
        )
        kept = Message(
            "Turns that stay, because another import has them too or continues them: {count:,}.", count=self.kept_turns
        )
        return [
            Message("Dialogues that go: {dialogues:,}; turns: {turns:,}; imported labels: {labels:,}.", **going),
            *([Message("Intents that go: {intents}.", intents=listed(self.intents))] if self.intents else []),
            *([Message("Slots that go: {slots}.", slots=listed(self.slots))] if self.slots else []),
            *_unless_zero(Message("Clips that go: {count:,}.", count=self.clips)),
            *_unless_zero(kept),
            *_unless_zero(Message("Answers from files of predictions that go: {count:,}.", count=self.answers)),
            lost if self.takes_work else Message("Nobody's work is lost."),
            *_unless_zero(Message("Turns whose spans were marked by people: {count:,}.", count=self.peoples_spans)),
        ]


@dataclass
class Imported:
    """Imported counts what an import did. Each dialogue of the files counts once among the first four."""

    added: int = 0
    extended: int = 0
    relabelled: int = 0
    unchanged: int = 0
    replaced_labels: int = 0  # current labels that give way to the file's
    overruled_labels: int = 0  # the file's, where a person's label stands
    replaced_spans: int = 0  # turns, counted as their labels are
    overruled_spans: int = 0
    revised_texts: int = 0
    by_order: int = 0  # recognised by their order, their times or their rare texts, and not by an id
    renamed: int = 0  # added under another id, because theirs names a different dialogue
    copies: int = 0  # added, though a stored dialogue has the same words
    other_split: int = 0  # already there in a split other than the file's, where they stay
    new_intents: list[str] = field(default_factory=list)
    new_slots: list[str] = field(default_factory=list)
    doubt: Doubt | None = None
    undone: Undone | None = None  # the imports that these replace
    audio: Account = field(default_factory=Account)
    only_clips: bool = False  # whether the files were clips for stored turns, and no dialogues

    @property
    def already_there(self) -> int:
        return self.extended + self.relabelled + self.unchanged

    def summary(self) -> str:
        if self.only_clips:
            return Message("Stored turns that get a clip: {count:,}.", count=self.audio.added)
        return Message(
            "New dialogues: {added:,}; extended: {extended:,}; relabelled: {relabelled:,}; unchanged: {unchanged:,}.",
            added=self.added,
            extended=self.extended,
            relabelled=self.relabelled,
            unchanged=self.unchanged,
        )

    def warnings(self) -> list[str]:
        return self.audio.warnings() + _unless_zero(
            Message("Labels replaced by the file's: {count:,}.", count=self.replaced_labels),
            Message("Turns whose spans are replaced by the file's: {count:,}.", count=self.replaced_spans),
            Message("Texts replaced by the file's: {count:,}.", count=self.revised_texts),
        )

    def remarks(self) -> list[str]:
        new = [sentence for sentence in self.audio.remarks() if sentence != self.summary()]
        if self.already_there and self.new_intents:
            new.append(Message("New intents: {intents}.", intents=listed(self.new_intents)))
        if self.new_slots:
            new.append(Message("New slots: {slots}.", slots=listed(self.new_slots)))
        return new + _unless_zero(
            Message("Labels that differ from a person's, which stands: {count:,}.", count=self.overruled_labels),
            Message("Turns whose spans differ from a person's, which stand: {count:,}.", count=self.overruled_spans),
            Message("Known without an id, as rows of an earlier import: {count:,}.", count=self.by_order),
            Message("Stored as FILE:ID, since their ids are taken by other dialogues: {count:,}.", count=self.renamed),
            Message("New, though a stored dialogue has the same words: {count:,}.", count=self.copies),
            Message("Already in another split, where they stay: {count:,}.", count=self.other_split),
        )


def _unless_zero(*counts: Message) -> list[str]:
    return [sentence for sentence in counts if sentence.values["count"]]
