"""Hand dialogues to the writer of a format."""

from collections.abc import Iterable, Sequence
from pathlib import PurePath
from typing import Any

from gisnn.dialogue import Dialogue
from gisnn.formats import native
from gisnn.formats.reading import Format
from gisnn.formats.writing import Written

WRITE_FORMATS = {"native": Format("Native JSON Lines", ".jsonl")}


def format_of(path: str | PurePath) -> str:
    return "native"


def write(dialogues: Iterable[Dialogue], format: str) -> Written:
    return native.write(list(dialogues))


def write_table(header: Sequence[str], rows: Iterable[Sequence[Any]], format: str) -> bytes:
    raise NotImplementedError
