"""Reads the files that people keep dialogues in, and writes them back."""

from gisnn.formats.files import (
    READ_FORMATS,
    WRITE_FORMATS,
    clips_at,
    format_of,
    read,
    read_file,
    read_frame,
    write,
    write_table,
)
from gisnn.formats.reading import NO_COLUMN, FileError, Option, Reading, ReadOptions
from gisnn.formats.writing import Written

__all__ = [
    "NO_COLUMN",
    "READ_FORMATS",
    "WRITE_FORMATS",
    "FileError",
    "Option",
    "ReadOptions",
    "Reading",
    "Written",
    "clips_at",
    "format_of",
    "read",
    "read_file",
    "read_frame",
    "write",
    "write_table",
]
