"""A file while it is being read: its text, and the account that its reader keeps."""

import io
import re
import zipfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import PurePath

from gisnn.dialogue import Dialogue
from gisnn.formats import limits
from gisnn.formats.reading import FileError, Problem, Reading, ReadOptions
from gisnn.formats.values import Refusal, check_dialogue, folded, listed, shown
from gisnn.messages import Message

# Left to choose among all encodings, a detector misreads short Chinese tables.
_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gb18030", "cp1252"]
_LINE_END = re.compile(r"\r*\n|\r")


class Source:
    def __init__(self, data: bytes, name: str, options: ReadOptions) -> None:
        self.data = data
        self.options = options
        self.suffix = PurePath(name).suffix.lower()
        self.reading = Reading(name)
        self._counts: Counter[str] = Counter()
        self._first_places: dict[str, str] = {}

    @cached_property
    def text(self) -> str:
        """The decoded file, with its own kind of line end turned into a line feed."""
        text = self._decode().lstrip("\ufeff")
        if (line_end := _LINE_END.search(text)) and line_end[0] != "\n":
            text = text.replace(line_end[0], "\n")
        if text.count("\n") > limits.LINES:
            raise self.error(Message("it has more lines than the limit of {lines:,}. Split it.", lines=limits.LINES))
        return text

    def _decode(self) -> str:
        encoding = self.reading.encoding = self.options.encoding or self._detected()
        try:
            return self.data.decode(encoding)
        except LookupError:
            raise self.error(
                Message("--encoding {encoding} is unknown. Try utf-8 or gb18030.", encoding=shown(encoding))
            ) from None
        except ValueError as error:
            raise self.error(
                Message(
                    "it is not in {encoding} ({error}). If it is text, give its --encoding.",
                    encoding=encoding,
                    error=error,
                )
            ) from None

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
            self.note(Message("Read as {encoding}. If the text looks wrong, give its --encoding.", encoding=encoding))
        return encoding

    def lines(self) -> Iterator[tuple[str, str]]:
        """The place and the text of every line that is not blank."""
        for number, line in enumerate(self.text.split("\n"), 1):
            line = line.strip("\r\ufeff")  # files joined end to end mix their marks
            if line.strip():
                yield Message("line {number}", number=number), line

    @contextmanager
    def unpacking(self, kind: str) -> Iterator[None]:
        """Report as damage whatever the zip and workbook libraries raise, which is of many types."""
        try:
            yield
        except FileError:
            raise
        except Exception as error:
            cause = shown(str(error))
            raise self.error(
                Message("it is not a readable {kind} ({cause}). Save or download it again.", kind=kind, cause=cause)
            ) from None

    @cached_property
    def archive(self) -> zipfile.ZipFile:
        with self.unpacking(Message("zip archive or Excel workbook")):
            archive = zipfile.ZipFile(io.BytesIO(self.data))
        # zipfile unpacks no more than an entry declares, so this bounds what is really read.
        if sum(entry.file_size for entry in archive.infolist()) > limits.UNPACKED_BYTES:
            most = limits.UNPACKED_BYTES // limits.MEGABYTE
            raise self.error(Message("it unpacks to more than the limit of {most} MB. Split it.", most=most))
        return archive

    def error(self, cause: str, place: str | None = None) -> FileError:
        where = f"{self.reading.name}, {place}" if place else self.reading.name
        return FileError(f"{where}: {cause}".encode(errors="backslashreplace").decode(), self.reading)

    def add(self, dialogue: Dialogue) -> None:
        check_dialogue(dialogue)
        self.reading.dialogues.append(dialogue)

    def refuse(self, place: str, cause: str) -> None:
        problems = self.reading.problems
        problems.append(Problem(place, cause))
        if len(problems) > limits.PROBLEMS:
            raise self.error(
                Message(
                    "{cause} More than {problems:,} records are bad, so check --format too.",
                    cause=problems[0].cause,
                    problems=limits.PROBLEMS,
                ),
                problems[0].place,
            )

    @contextmanager
    def record(self, place: str) -> Iterator[None]:
        """Turn a Refusal into a problem at this place, and carry on."""
        try:
            yield
        except Refusal as refusal:
            self.refuse(place, str(refusal))

    def note(self, note: str) -> None:
        if note not in self.reading.notes:
            self.reading.notes.append(note)

    def count(self, what: str, place: str | None = None) -> None:
        """Count something for a note, which gives `what`, the count and the first place."""
        self._counts[what] += 1
        if place:
            self._first_places.setdefault(what, Message(", the first in {place}", place=place))

    def finish(self) -> Reading:
        reading = self.reading
        for what, count in self._counts.items():
            self.note(f"{what}: {count:,}{self._first_places.get(what, '')}.")
        if not reading.dialogues and not reading.problems:
            raise self.error(" ".join([Message("it holds no dialogues."), *reading.notes]))
        intents = {turn.intent or "" for dialogue in reading.dialogues for turn in dialogue.turns}
        spellings = Counter(map(folded, intents))
        if alike := sorted(intent for intent in intents if intent and spellings[folded(intent)] > 1):
            self.note(
                Message(
                    "These intents differ only in how they are typed, and are kept apart: {alike}.", alike=listed(alike)
                )
            )
        return reading
