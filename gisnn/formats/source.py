"""Decodes a file, and collects its dialogues, problems and notes while it is being read."""

import io
import re
import zipfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path, PurePath
from typing import Any

from gisnn.dialogue import Dialogue
from gisnn.formats import limits
from gisnn.formats.reading import FileError, Problem, Reading, ReadOptions, worded
from gisnn.formats.values import Refusal, check_dialogue, folded, listed, shown
from gisnn.messages import Message, sentences

# Left to choose among all encodings, a detector misreads short Chinese tables.
_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gb18030", "cp1252"]
_LINE_END = re.compile(r"\r*\n|\r")

# A Place stays in numbers until `Source.where` words it, since most are never reported. It is a line or a row,
# (line, record) in a JSON array, (None, record) where lines are unknown, or (file in an archive, place).
Place = int | tuple[int | str | None, "Place"]
# A Record is a place and its value. An unreadable record keeps its position, with a Refusal as its value.
Record = tuple[Place, Any]


class Source:
    """A Source is a file that is being read. `error` and the notes take a template and values, as `worded` does."""

    def __init__(self, data: bytes, name: str, options: ReadOptions, file: Path | None = None) -> None:
        """A zip archive that is too large to be held in memory is read from its `file`, and `data` is its start."""
        self.data, self.file = data, file
        self.options = options
        self.suffix = PurePath(name).suffix.lower()
        self.reading = Reading(name)
        self.has_rows = False  # whether a place is a row, as in a worksheet, and not a line
        # Whether the format has no way to say "not annotated". A file of it without any span then annotates no turn.
        self.implies_none = False
        self._noted: set[tuple] = set()
        self._counts: Counter[tuple] = Counter()
        self._first_places: dict[tuple, Place] = {}

    @cached_property
    def text(self) -> str:
        """Gives the decoded file, with its own kind of line end turned into a line feed."""
        text = self._decode().lstrip("\ufeff")
        if (line_end := _LINE_END.search(text)) and line_end[0] != "\n":
            text = text.replace(line_end[0], "\n")
        if text.count("\n") > limits.LINES:
            raise self.error("it has more lines than the limit of {limit:,}. Split it.", limit=limits.LINES)
        return text

    def _decode(self) -> str:
        encoding = self.reading.encoding = self.options.encoding or self._detected()
        try:
            return self.data.decode(encoding)
        except LookupError:
            fault = self.error("{--encoding} {name} is unknown. Try utf-8 or gb18030.", name=shown(encoding))
        except ValueError as error:
            if b"\0\0" in self.data and not self.options.encoding:
                raise self.error("it is not text. Save the dialogues as CSV, Excel, Parquet or JSON.") from None
            cause = str(error)
            fault = self.error(
                "it is not in {name} ({cause}). If it is text, give its {--encoding}.", name=encoding, cause=cause
            )
        raise fault

    def _detected(self) -> str:
        import chardet  # here, since most commands read no file

        found = chardet.detect(
            self.data,
            max_bytes=len(self.data),
            include_encodings=_ENCODINGS,
            no_match_encoding=None,
            compat_names=False,
        )
        encoding = found["encoding"] or "utf-8"  # control characters make it take text for binary
        if encoding not in ("ascii", "utf-8", "utf-8-sig", "utf-16"):
            self.note("Read as {encoding}. If the text looks wrong, give its {--encoding}.", encoding=encoding)
        return encoding

    def lines(self) -> Iterator[tuple[int, str]]:
        """Gives the number and the text of every line that is not blank."""
        for number, line in enumerate(self.text.split("\n"), 1):
            line = line.strip("\r\ufeff")  # files joined end to end mix their marks
            if line.strip():
                yield number, line

    @contextmanager
    def unpacking(self, kind: str) -> Iterator[None]:
        """Reports as damage whatever the zip, workbook and Parquet libraries raise, which is of many types."""
        try:
            yield
        except FileError:
            raise
        except Exception as error:
            what: dict[str, Any] = {"kind": Message(kind), "cause": shown(str(error))}
            raise self.error("it is not a readable {kind} ({cause}). Save or download it again.", **what) from None

    @cached_property
    def listing(self) -> zipfile.ZipFile:
        """Gives the archive, for a reader that only looks at its names, or that checks the size of what it unpacks."""
        with self.unpacking("zip archive or Excel workbook"):
            return zipfile.ZipFile(self.file or io.BytesIO(self.data))

    @cached_property
    def archive(self) -> zipfile.ZipFile:
        # zipfile unpacks no more than an entry declares, so this bounds what is really read.
        self.check_unpacked(sum(entry.file_size for entry in self.listing.infolist()))
        return self.listing

    def check_unpacked(self, size: int) -> None:
        if size > limits.UNPACKED_BYTES:
            most = limits.UNPACKED_BYTES // limits.MEGABYTE
            raise self.error("it unpacks to more than the limit of {most} MB. Split it.", most=most)

    def where(self, place: Place) -> Message:
        match place:
            case (str(member), inner):
                return Message("{file}, {place}", file=member, place=self.where(inner))
            case (None, record):
                return Message("record {number}", number=record)
            case (line, record):
                return Message("line {line} (record {record})", line=line, record=record)
        return Message("row {number}", number=place) if self.has_rows else Message("line {number}", number=place)

    def error(self, template: str, /, at: Place | None = None, **values: Any) -> FileError:
        """Makes the error for a fault of the whole file."""
        name = _printable(self.reading.name)
        place = Message("{file}, {place}", file=name, place=self.where(at)) if at else name
        cause = worded(template, **{key: _printable(value) for key, value in values.items()})
        return FileError(Problem(place, cause).message, self.reading)

    def add(self, dialogue: Dialogue) -> None:
        """Adds a dialogue without its empty turns, of which a speech recogniser's log has many."""
        said = [turn for turn in dialogue.turns if turn.text.strip()]
        if len(said) < len(dialogue.turns):
            for _ in range(len(dialogue.turns) - len(said)):
                self.note_count("Empty turns passed over")
            if not any(turn.target for turn in said):
                return
            dialogue.turns = said
        check_dialogue(dialogue)
        self.reading.dialogues.append(dialogue)

    def refuse(self, place: Place, cause: str) -> None:
        problems = self.reading.problems
        if not problems:
            self._first_refused = place
        problems.append(Problem(self.where(place), cause))
        if len(problems) > limits.PROBLEMS:
            advice = worded("More than {limit:,} records are bad, so check {--format} too.", limit=limits.PROBLEMS)
            raise self.error(sentences([problems[0].cause, advice]), at=self._first_refused)

    @contextmanager
    def record(self, place: Place) -> Iterator[None]:
        """Turns a Refusal into a problem at this place, and carries on."""
        try:
            yield
        except Refusal as refusal:
            self.refuse(place, refusal.message)

    def note(self, template: str, /, **values: Any) -> None:
        """Adds a note, unless the reading has it already."""
        if (key := (template, *values.values())) not in self._noted:
            self._noted.add(key)
            self.reading.notes.append(worded(template, **values))

    def note_count(self, template: str, /, at: Place | None = None, **values: Any) -> None:
        """Counts one more of something, for a note that gives the count and the first place."""
        self._counts[key := (template, *values.items())] += 1
        if at:
            self._first_places.setdefault(key, at)

    def note_counts(self) -> None:
        """Adds a note for each thing that has been counted."""
        for key, count in self._counts.items():
            what = worded(key[0], **dict(key[1:]))
            if at := self._first_places.get(key):
                self.note("{what}: {count:,}, the first in {place}.", what=what, count=count, place=self.where(at))
            else:
                self.note("{what}: {count:,}.", what=what, count=count)

    def finish(self) -> Reading:
        reading = self.reading
        self.note_counts()
        if not reading.dialogues and not reading.problems:
            raise self.error(sentences([Message("it holds no dialogues."), *reading.notes]))
        if self.implies_none and not any(turn.spans for dialogue in reading.dialogues for turn in dialogue.turns):
            for turn in (turn for dialogue in reading.dialogues for turn in dialogue.turns):
                turn.spans = None
        intents = {turn.intent or "" for dialogue in reading.dialogues for turn in dialogue.turns}
        spellings = Counter(map(folded, intents))
        if alike := sorted(intent for intent in intents if intent and spellings[folded(intent)] > 1):
            self.note(
                "These intents differ only in how they are typed, and are kept apart: {alike}.", alike=listed(alike)
            )
        return reading


def _printable(value: Any) -> Any:
    return value.encode(errors="backslashreplace").decode() if type(value) is str else value
