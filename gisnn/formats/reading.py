"""What goes into reading a file, and what comes out."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import NamedTuple

from gisnn.dialogue import Dialogue
from gisnn.errors import InputError
from gisnn.messages import Message

NO_COLUMN = "none"
_PROBLEMS_SHOWN = 5
_OTHER_NAMES = {"jsonl": "native", "xlsx": "excel", "labelstudio": "label-studio", "txt": "text"}


class Format(NamedTuple):
    title: str
    extension: str


def format_named(name: str, choices: Collection[str]) -> str:
    plain = name.strip().lower().replace("_", "-")
    plain = _OTHER_NAMES.get(plain, plain)
    if plain not in choices:
        raise InputError("--format {name!r} must be one of: {choices}.", name=name, choices=", ".join(choices))
    return plain


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """The user's choices. Whatever is left at its default is guessed from the file.

    Messages name a field as a command option: `text_column` is `--text-column`. A column is given by
    its name, in any case, and `NO_COLUMN` says that the file has no such column.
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
    # The columns of a wide table, oldest turn first, separated by commas.
    wide_columns: str | None = None
    # The speakers who are the user, separated by commas. Every other speaker is the system.
    user_speakers: str | None = None
    # "dmy" or "mdy", for dates such as 01/02/2024.
    date_order: str | None = None
    sheet: str | None = None
    # Counted from 1. With 0 there is no header, and the columns are named 1, 2, 3 and so on.
    header_row: int | None = None
    # One character, or "tab".
    delimiter: str | None = None
    # Quotation marks are part of the text and enclose nothing.
    literal_quotes: bool = False
    # A row without a dialogue id continues the dialogue above it, as under merged cells.
    fill_down: bool = False


@dataclass(frozen=True, slots=True)
class Problem:
    """Why a record was refused. `place` is, for example, "line 7"."""

    place: str
    cause: str

    def __str__(self) -> str:
        return f"{self.place}: {self.cause}"


@dataclass
class Reading:
    """The good dialogues of a file, in its order, and an account of everything else in it.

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

    def require_clean(self) -> None:
        """Raise an InputError that lists the first problems, if there are any."""
        if not self.problems:
            return
        lines = [f"{self.name}, {problem}" for problem in self.problems[:_PROBLEMS_SHOWN]]
        if len(self.problems) > _PROBLEMS_SHOWN:
            lines.append(Message("... and {count:,} more.", count=len(self.problems) - _PROBLEMS_SHOWN))
        text = "\n".join(lines)
        raise InputError(text)


class FileError(InputError):
    """A fault of the whole file.

    `reading` holds what was learnt before it (format, columns, sheets), so that a preview can offer
    the choice that the message asks for.
    """

    def __init__(self, message: str, reading: Reading) -> None:
        super().__init__(message)
        self.reading = reading

    def __reduce__(self) -> tuple[type, tuple[str, Reading]]:
        return FileError, (str(self), self.reading)
