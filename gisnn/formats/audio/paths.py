"""Matches the paths that turns give with the names of the files in one zip archive or folder.

A path is only ever compared with those names, and never opened. So none can reach a file elsewhere, or the network.
"""

import posixpath
import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

_SUFFIX = re.compile(
    r"\.(wave?|mp3|flac|og[ga]|opus|m4a|aac|web[ma]|mp4|aiff?|au|caf|sph|w64"
    r"|amr|awb|3gp|silk|slk|spx|speex|wma|pcm|raw|vox|gsm|[ua]law)"
)
_URL = re.compile(r"[a-z][a-z0-9+.-]+://", re.IGNORECASE)
_ROOT = re.compile(r"([a-z]:|~)?/+", re.IGNORECASE)

Parts = tuple[str, ...]


class Wanted(NamedTuple):
    """A Wanted is a turn's path, with the folder of its log if that is in the same zip archive."""

    path: str
    folder: str = ""


def suffix_of(name: str) -> str:
    """Gives a name's suffix in lower case if it is one that clips have, and otherwise nothing."""
    suffix = posixpath.splitext(name)[1].lower()
    return suffix if _SUFFIX.fullmatch(suffix) else ""


def is_address(path: str) -> bool:
    return bool(_URL.match(path))


def plain_path(path: str) -> str:
    """Gives a path with forward slashes, and without a drive, a host or needless dots. It may begin with `..`."""
    if is_address(path):
        with suppress(ValueError):
            path = unquote(urlsplit(path).path)
    path = unicodedata.normalize("NFC", path).replace("\\", "/")
    return posixpath.normpath(path[root.end() :] if (root := _ROOT.match(path)) else path)


def leads_up(path: str) -> bool:
    return plain_path(path).partition("/")[0] == ".."


def key_of(plain: str) -> Parts:
    """Gives what a path is compared by. Case is left out for Windows, and the suffix for clips that were converted."""
    return tuple(plain[: len(plain) - len(suffix_of(plain))].casefold().split("/"))


def match(wanted: Collection[Wanted], names: Iterable[str], top: str) -> dict[Wanted, list[str]]:
    """Gives the files that each path may mean, the likeliest first. They differ only in their case or suffix.

    `top` is a folder that wraps all the names. A path without a file is left out, and one that could as well mean
    another file, or whose file could as well be another path's, has an empty list.
    """
    index = _Index(names, top, {one.folder for one in wanted})
    found = {one: index.best(one) for one in wanted}
    # The wrapping folder is mostly the archive's own. But if a path names it, then `day1/7.wav` is not `day2/7.wav`.
    if top and not any(top.casefold() in key_of(plain_path(one.path))[:-1] for one in wanted):
        found = {one: best or index.unwrapped(one) for one, best in found.items()}
    claims: dict[Parts, dict[Parts, int]] = defaultdict(dict)
    named = set()
    for one, best in found.items():
        if best and best.file:
            claims[best.file][key_of(plain_path(one.path))] = best.shared
            named.add((best.file, posixpath.basename(plain_path(one.path))))
    files: dict[Wanted, list[str]] = {}
    for one, best in found.items():
        if best and not best.file:
            files[one] = []
        elif best:
            shares, own = list(claims[best.file].values()), posixpath.basename(plain_path(one.path))
            exact = [name for name in index.files[best.file] if posixpath.basename(name) == own]
            others = [name for name in index.files[best.file] if (best.file, posixpath.basename(name)) not in named]
            if best.shared == max(shares) and (exact or others):
                files[one] = exact + others if best.shared == _WHOLE or shares.count(best.shared) == 1 else []
    return files


_WHOLE = 2**16


class _Best(NamedTuple):
    file: Parts  # empty where several fit equally
    shared: int  # how many parts the path and the name have in common, or _WHOLE where the path leads right to it


class _Index:
    def __init__(self, names: Iterable[str], top: str, folders: set[str]) -> None:
        self.top, self.folders = top, {key_of(folder) for folder in folders if folder}
        self.files: dict[Parts, list[str]] = defaultdict(list)
        for name in sorted(names):
            self.files[key_of(name)].append(name)
        self.ends: dict[Parts, list[Parts]] = defaultdict(list)
        for key in self.files:
            for start in range(1, len(key)):
                self.ends[key[start:]].append(key)

    def best(self, wanted: Wanted) -> _Best | None:
        """Finds the file that the path leads to, or else one whose name ends in the path or is the path's end."""
        plain = plain_path(wanted.path)
        for folder in (wanted.folder, "", self.top):
            if (key := key_of(posixpath.normpath(posixpath.join(folder, plain)))) in self.files:
                return _Best(key, _WHOLE)
        if (key := key_of(plain))[0] == "..":
            return None
        if longer := [file for file in self.ends.get(key, ()) if not self._is_anothers(file, wanted)]:
            return _Best(longer[0] if len(longer) == 1 else (), len(key))
        return self._end_of(key, ())

    def unwrapped(self, wanted: Wanted) -> _Best | None:
        """Finds the file whose name, without the wrapping folder, is the path's end."""
        key = key_of(plain_path(wanted.path))
        return None if key[0] == ".." else self._end_of(key, (self.top.casefold(),))

    def _end_of(self, key: Parts, folder: Parts) -> _Best | None:
        ends = (key[start:] for start in range(1, len(key)))
        return next((_Best(folder + end, len(end)) for end in ends if folder + end in self.files), None)

    def _is_anothers(self, file: Parts, wanted: Wanted) -> bool:
        """Says whether the file lies beside another log of the archive, whose clip it then is."""
        own = key_of(wanted.folder)
        return any(file[:end] in self.folders and file[:end] != own[:end] for end in range(1, len(file)))
