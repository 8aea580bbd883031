"""Read the files that people keep dialogues in, and write them back."""

from gisnn.formats.readers import READ_FORMATS, read, read_file
from gisnn.formats.reading import NO_COLUMN, FileError, Format, Problem, Reading, ReadOptions
from gisnn.formats.writers import WRITE_FORMATS, format_of, write, write_table
from gisnn.formats.writing import Written

__all__ = [
    "NO_COLUMN",
    "READ_FORMATS",
    "WRITE_FORMATS",
    "FileError",
    "Format",
    "Problem",
    "ReadOptions",
    "Reading",
    "Written",
    "format_of",
    "read",
    "read_file",
    "write",
    "write_table",
]
