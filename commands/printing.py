"""Prints results to standard output, and progress and remarks to standard error."""

import json
import re
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from unicodedata import east_asian_width

import typer

from db.workspace.store import Store
from gisnn.errors import InputError
from gisnn.files import replacing
from gisnn.progress import Progress

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_LOG_SECONDS = 5


def remark(message: str) -> None:
    print(message, file=sys.stderr)


def print_json(values: Iterable[object]) -> None:
    """Prints each value as one line of JSON."""
    encode = json.JSONEncoder(ensure_ascii=False).encode
    sys.stdout.writelines(f"{encode(value)}\n" for value in values)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], *, ragged: bool = False) -> None:
    """Prints a Markdown table, aligned for a terminal. Control characters in users' text are spelled out.

    With `ragged`, the last column is left unpadded, as suits one of sentences.
    """
    lines = [[_cell(value) for value in row] for row in (header, *rows)]
    widths = [max(map(_width, column)) for column in zip(*lines, strict=True)]
    if ragged:
        widths[-1] = _width(header[-1])
    lines.insert(1, ["-" * width for width in widths])
    for line in lines:
        print("|", *(f"{cell}{' ' * (width - _width(cell))} |" for cell, width in zip(line, widths, strict=True)))


def write_file(path: Path, data: bytes, store: Store | None = None) -> None:
    if path.exists() and not path.is_file():  # It may be /dev/stdout.
        path.write_bytes(data)
        return
    if store:
        require_other_file(path, store)
    with replacing(path) as partial:
        partial.write_bytes(data)


def require_free(path: Path, *, overwrite: bool) -> None:
    """Asks at the terminal before a file is replaced, unless --overwrite was given. Call it before the work."""
    if path.is_file() and not overwrite and not _agreed(f"{path} is already there. Replace it?"):
        raise InputError(f"{path} is already there. Give another name, or --overwrite.")


def require_other_file(path: Path, store: Store) -> None:
    if path.resolve() == store.backend.path:
        raise InputError(f"{path} is the workspace itself. Give another name.")


def confirm(question: str, *, given: bool) -> None:
    """Asks at the terminal, unless --yes was `given`."""
    if not given and not _agreed(question):
        raise InputError(f"Nothing was changed.{'' if sys.stdin.isatty() else f' {question} If so, add --yes.'}")


@contextmanager
def showing_progress() -> Iterator[Progress]:
    """Shows progress as a bar in a terminal, and as an occasional line in a log."""
    if sys.stderr.isatty():
        from rich import console, progress

        columns = (progress.BarColumn(), progress.TaskProgressColumn(), progress.TimeElapsedColumn())
        text = progress.TextColumn("{task.description}", markup=False)
        with progress.Progress(*columns, text, console=console.Console(stderr=True), transient=True) as bar:
            task = bar.add_task("", total=1)
            yield lambda share, step: bar.update(task, completed=share, description=step)
        return
    logged = 0.0

    def log(share: float, step: str) -> None:
        nonlocal logged
        if time.monotonic() - logged > _LOG_SECONDS:
            logged = time.monotonic()
            remark(f"{share:4.0%} {step}")

    yield log


def _agreed(question: str) -> bool:
    return sys.stdin.isatty() and typer.confirm(question, err=True)


def _cell(value: object) -> str:
    text = "" if value is None else f"{value:.3f}" if isinstance(value, float) else str(value)
    return _CONTROL.sub(lambda match: repr(match[0])[1:-1], text)


def _width(text: str) -> int:
    return sum(2 if east_asian_width(character) in "WF" else 1 for character in text)
