"""Tell a file's format from its name and content, and hand it to that format's reader."""

from pathlib import Path

from gisnn.errors import InputError
from gisnn.formats import limits, line_files, native
from gisnn.formats.json_records import load_records
from gisnn.formats.reading import Format, Reading, ReadOptions
from gisnn.formats.source import Source

READ_FORMATS = {
    "native": Format("Native JSON Lines", ".jsonl"),
    "ccks2018": Format("CCKS2018 task 2", ".txt"),
    "nlpcc2018": Format("NLPCC 2018 task 4", ".txt"),
}
_GUESS = ReadOptions()


def read_file(path: str | Path, options: ReadOptions = _GUESS) -> Reading:
    try:
        with Path(path).open("rb") as file:
            data = file.read(limits.FILE_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Check the path.") from None
    return read(data, str(path), options)


def read(data: bytes, name: str, options: ReadOptions = _GUESS) -> Reading:
    source = Source(data, name, options)
    if line_files.CCKS_START.match(source.text):
        source.reading.format = "ccks2018"
        line_files.read_ccks(source)
    elif line_files.looks_like_nlpcc(source.text):
        source.reading.format = "nlpcc2018"
        line_files.read_nlpcc(source)
    else:
        source.reading.format = "native"
        native.read(source, load_records(source))
    return source.finish()
