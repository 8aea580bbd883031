"""Reads clips from the two things that hold them: a zip archive and a folder."""

import os
import posixpath
import stat
import unicodedata
import zipfile
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import IO

from gisnn.errors import InputError
from gisnn.formats import limits
from gisnn.formats.audio.paths import suffix_of
from gisnn.formats.audio.sounds import NoSound, Sound, sound_of

_HEADERLESS = (".pcm", ".raw", ".vox", ".gsm", ".ulaw", ".alaw")


@dataclass(frozen=True, slots=True)
class Clip:
    """A Clip is a file that has been read once and found to be a sound. Its data stays in its holder."""

    digest: str
    sound: Sound
    size: int
    holder: "Holder"
    name: str

    def data(self) -> bytes:
        with suppress(NoSound):
            if sha256(data := self.holder.read(self.name)).hexdigest() == self.digest:
                return data
        raise InputError("{name!r} changed while it was being read. Nothing was imported.", name=self.name)


class Holder(ABC):
    """A Holder has files by their `names`, which use forward slashes. All lie in the folder `top`, if there is one."""

    was_given = True  # False for the folder that a log merely lies in, whose clips replace no stored ones

    def __init__(self, title: str, names: list[str]) -> None:
        tops = {name.rpartition("/")[0].partition("/")[0] for name in names}
        self.title, self.names, self.top = title, names, tops.pop() if len(tops) == 1 else ""
        self._examined: dict[str, Clip | str] = {}

    def examine(self, name: str) -> Clip | str:
        """Gives the clip, or the fault for which the file is none. The answer is remembered."""
        if name not in self._examined:
            may_be_raw = suffix_of(name) in _HEADERLESS
            try:
                data = self.read(name)
                if may_be_raw and data.startswith(b"\xff"):  # A sample of -1 would pass for the start of an MP3 frame.
                    raise NoSound("other")
                self._examined[name] = Clip(sha256(data).hexdigest(), sound_of(data), len(data), self, name)
            except NoSound as error:
                is_raw = error.fault in ("other", "unreadable") and may_be_raw
                self._examined[name] = "headerless" if is_raw else error.fault
        return self._examined[name]

    def read(self, name: str) -> bytes:
        try:
            if self.size(name) > limits.CLIP_BYTES:
                raise NoSound("oversized")
            with self._open(name) as file:
                return file.read(limits.CLIP_BYTES + 1)
        except NoSound:
            raise
        except Exception as error:  # A damaged archive raises errors of many types.
            raise NoSound("unreadable") from error

    @abstractmethod
    def size(self, name: str) -> int: ...

    @abstractmethod
    def _open(self, name: str) -> IO[bytes]: ...


class Zip(Holder):
    def __init__(self, title: str, archive: zipfile.ZipFile, size: int, entries: Mapping[str, zipfile.ZipInfo]) -> None:
        """`entries` are the archive's files by their decoded names. Those that name a place outside it are left out."""
        _check_count(title, len(entries))
        unpacked = sum(entry.file_size for entry in entries.values())
        if unpacked > max(limits.UNPACKED_BYTES, limits.CLIP_GROWTH * size):
            most = {"most": limits.UNPACKED_BYTES // limits.MEGABYTE, "times": limits.CLIP_GROWTH}
            raise InputError(
                "{file}: it unpacks to more than the limit of {most} MB, and to over {times} times its size. Split it.",
                file=title,
                **most,
            )
        named = ((posixpath.normpath(unicodedata.normalize("NFC", name)), entry) for name, entry in entries.items())
        self._archive = archive
        self._entries = {name: entry for name, entry in named if name.partition("/")[0] not in ("", "..")}
        super().__init__(title, list(self._entries))

    def size(self, name: str) -> int:
        return self._entries[name].file_size

    def _open(self, name: str) -> IO[bytes]:
        entry = self._entries[name]
        if stat.S_ISLNK(entry.external_attr >> 16):
            raise NoSound("outside")
        # With any other method, zipfile unpacks all that a block holds, whatever size the entry declares.
        if entry.flag_bits & 1 or entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise NoSound("locked")
        return self._archive.open(entry)


class Folder(Holder):
    def __init__(self, path: Path, only: Iterable[str] | None = None) -> None:
        """With `only`, the folder is not searched, and holds just the files that those paths lead right to."""
        self._root, self.was_given = path.resolve(), only is None
        self._files = self._search(str(path)) if only is None else self._look_up(only)
        super().__init__(str(path), list(self._files))

    def _search(self, title: str) -> dict[str, Path]:
        """Gives every file. The folder's own name is part of each one's, since a path may mention it."""
        found = {}
        for folder, inner, files in os.walk(self._root):  # which follows no link to a folder
            inner[:] = [name for name in inner if not name.startswith(".") and name != "__MACOSX"]
            for file in (Path(folder, name) for name in files if not name.startswith(".")):
                if name := decoded_name(os.fsencode(file.relative_to(self._root.parent).as_posix())):
                    found[unicodedata.normalize("NFC", name)] = file
            _check_count(title, len(found))
        return found

    def _look_up(self, paths: Iterable[str]) -> dict[str, Path]:
        found = {}
        for path in paths:
            file = Path(os.path.normpath(self._root / path.replace("\\", "/")))
            with suppress(OSError, ValueError):
                if file.is_relative_to(self._root) and file.is_file():
                    found[unicodedata.normalize("NFC", file.relative_to(self._root).as_posix())] = file
        return found

    def size(self, name: str) -> int:
        with suppress(OSError, NoSound, RuntimeError):
            return self._inside(name).stat().st_size
        return 0

    def _open(self, name: str) -> IO[bytes]:
        if not (file := self._inside(name)).is_file():  # Reading a pipe would never end.
            raise NoSound("unreadable")
        return file.open("rb")

    def _inside(self, name: str) -> Path:
        if not (file := self._files[name].resolve()).is_relative_to(self._root):
            raise NoSound("outside")
        return file


def decoded_name(name: bytes) -> str | None:
    """Reads a file's name, which Chinese Windows writes in GBK."""
    for encoding in ("utf-8", "gb18030"):
        with suppress(UnicodeError):
            return name.decode(encoding)
    return None


def _check_count(title: str, count: int) -> None:
    if count > limits.CLIP_FILES:
        raise InputError("{file}: it has more files than the limit of {limit:,}.", file=title, limit=limits.CLIP_FILES)
