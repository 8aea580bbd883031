"""Defines the options for reading a file, and its result."""

from collections.abc import Collection
from dataclasses import dataclass, field
from string import Formatter
from typing import Any, NamedTuple

from gisnn.dialogue import Dialogue
from gisnn.errors import InputError
from gisnn.formats.audio.holders import Holder
from gisnn.messages import Message, lines

NO_COLUMN = "none"
_PROBLEMS_SHOWN = 5
_OTHER_NAMES = {"jsonl": "native", "xlsx": "excel", "xls": "excel", "labelstudio": "label-studio", "txt": "text"}


class Option(str):
    """An Option is a choice as the command line spells it: `--sheet`, `--date-order dmy`. A page names its control."""


def worded(template: str, /, **values: Any) -> Message:
    """Makes a Message in which a field such as `{--date-order dmy}` holds that Option. A Message is kept as it is."""
    if isinstance(template, Message):
        return template
    fields = (name for _, name, _, _ in Formatter().parse(template) if name)
    return Message(template, **values, **{name: Option(name) for name in fields if name.startswith("--")})


class Format(NamedTuple):
    title: str
    extension: str


def format_named(name: str, choices: Collection[str]) -> str:
    plain = name.strip().lower().replace("_", "-")
    plain = _OTHER_NAMES.get(plain, plain)
    if plain not in choices:
        known = ", ".join(choices)
        raise InputError(worded("{--format} {name!r} must be one of: {choices}.", name=name, choices=known))
    return plain


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """ReadOptions holds the user's choices. Whatever is left at its default is guessed from the file.

    A column is given by its name, in any case, and `NO_COLUMN` says that the file has no such column.
    """

    format: str | None = None
    encoding: str | None = None
    text_column: str | None = None
    intent_column: str | None = None
    dialogue_column: str | None = None
    turn_column: str | None = None
    speaker_column: str | None = None
    time_column: str | None = None
    split_column: str | None = None
    target_column: str | None = None
    annotator_column: str | None = None
    audio_column: str | None = None  # the path of each turn's clip
    nbest_column: str | None = None  # the recogniser's alternatives; several columns are separated by commas
    wide_columns: str | None = None  # the columns of a wide table, oldest turn first, separated by commas
    user_speakers: str | None = None  # separated by commas; every other speaker is the system
    null_labels: str | None = None  # further labels that mean "no label", separated by commas
    literal_labels: bool = False  # every label is an intent's name, even NULL, -1 or a#b
    date_order: str | None = None  # "dmy" or "mdy", for dates such as 01/02/2024
    sheet: str | None = None
    member: str | None = None  # the one file to read in a zip archive
    header_row: int | None = None  # from 1; with 0 there is no header, and the columns are named 1, 2, 3 and so on
    delimiter: str | None = None  # one character, or "tab"
    literal_quotes: bool = False  # quotation marks are part of the text and enclose nothing
    fill_down: bool = False  # a row without a dialogue id continues the dialogue above it, as under merged cells


@dataclass(frozen=True, slots=True)
class Problem:
    """A Problem says why something was refused, and where: "line 7", for example."""

    place: str
    cause: str

    def __str__(self) -> Message:
        return Message("{place}: {cause}", place=self.place, cause=self.cause)

    message = property(__str__)


@dataclass
class Reading:
    """A Reading holds the good dialogues of a file, in its order, and an account of everything else in it.

    For tables and flat records, `columns` lists what the file offers and `mapping` what was chosen,
    by the name of the option: `{"text_column": "query", "intent_column": None, ...}`.
    """

    name: str
    format: str = ""
    encoding: str | None = None
    dialogues: list[Dialogue] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    columns: list[str] = field(default_factory=list)
    mapping: dict[str, str | None] = field(default_factory=dict)
    sheets: list[str] = field(default_factory=list)
    members: list[str] = field(default_factory=list)  # of a zip archive
    topics: dict[str, str] = field(default_factory=dict)  # by intent, where the file gives one
    clips: Holder | None = None  # the other files of a zip archive, where they may be its turns' clips
    folders: list[tuple[str, int]] = field(default_factory=list)  # of each log in it, and where its dialogues end

    def require_clean(self) -> None:
        """Raises an InputError that lists the first problems, if there are any."""
        if not self.problems:
            return
        first = self.problems[:_PROBLEMS_SHOWN]
        said = [Message("{file}, {place}", file=self.name, place=problem.message) for problem in first]
        if more := len(self.problems) - len(first):
            said.append(Message("... and {count:,} more.", count=more))
        raise InputError(lines(said))


class FileError(InputError):
    """A FileError is a fault of the whole file. Its `reading` has the format, columns and sheets found so far."""

    def __init__(self, message: str, reading: Reading) -> None:
        super().__init__(message)
        self.reading = reading

    def __reduce__(self) -> tuple[type, tuple[str, Reading]]:
        return FileError, (self.message, self.reading)
