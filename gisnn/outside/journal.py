"""Keeps a model's answers on disk as they come, so that work which failed can go on where it stopped."""

import json
import time
from collections import UserDict
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from gisnn.outside.answers import Answer

_KEPT_SECONDS = 7 * 24 * 3600


class Journal(UserDict[str, Answer]):
    """A Journal holds answers by `key_of` their questions. Its file has a line for each batch, and no text."""

    def __init__(self, path: Path) -> None:
        self.path, self.data = path, {}
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        for old in path.parent.iterdir():
            with suppress(FileNotFoundError):
                if time.time() - old.stat().st_mtime > _KEPT_SECONDS:
                    old.unlink()
        with suppress(FileNotFoundError):
            for line in path.read_bytes().splitlines():
                with suppress(ValueError):  # a process that was killed may have written half a line
                    self.data |= {key: Answer(*answer) for key, answer in json.loads(line).items()}

    def update(self, answers: Iterable[tuple[str, Answer]], /) -> None:  # type: ignore[override]
        batch: dict[str, Any] = dict(answers)
        with self.path.open("a") as file:
            file.write(f"\n{json.dumps(batch)}")
        self.data |= batch

    def clear(self) -> None:
        self.data = {}
        self.path.unlink(missing_ok=True)
