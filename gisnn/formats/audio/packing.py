"""Writes a log together with its clips, as a zip archive that imports back whole."""

import re
import zipfile
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import IO

from gisnn.dialogue import Turn
from gisnn.formats.audio import paths
from gisnn.formats.audio.keys import AUDIO, clip_path

FORMATS = ("native", "csv", "excel", "parquet")
"""These formats keep each turn's `audio`, and so can stand beside its clip."""

_SUFFIXES = {"audio/mpeg": ".mp3", "audio/mp4": ".m4a"}
# An import passes these names over, or some system cannot unpack them.
_UNFIT = re.compile(r'(^|/)(\.|~\$|__MACOSX/)|[<>:"|?*\x00-\x1f]|[^/]{80}|.{1000}')


def name_clips(turns: Sequence[tuple[Turn, tuple[str, str] | None]]) -> tuple[dict[str, str], int]:
    """Gives the digest of each file that the archive is to hold, and counts the turns that get another path.

    `turns` pairs each turn with its clip's digest and content type, if it has one. A clip is put where its turn's
    path leads. Where two logs have used one path for different clips, or the path will not do for a file, the turn's
    `audio` is changed.
    """
    named = [(turn, paths.plain_path(path), clip) for turn, clip in turns if (path := clip_path(turn.meta))]
    meant = defaultdict(set)
    for _, plain, clip in named:
        meant[paths.key_of(plain)].add(clip)
    files, changed = {}, 0
    for turn, plain, clip in named:
        if clip:
            digest, kind = clip
            suffix = _SUFFIXES.get(kind, "." + kind.removeprefix("audio/"))
            if len(meant[paths.key_of(plain)]) > 1 or _UNFIT.search(plain):
                plain = turn.meta[AUDIO] = f"clips/{digest[:24]}{suffix}"
                changed += 1
            files[plain if paths.suffix_of(plain) else plain + suffix] = digest
    return files, changed


def write_zip(file: IO[bytes], log_name: str, log: bytes, files: dict[str, str], read: Callable[[str], bytes]) -> None:
    """Writes the archive, one clip at a time. `read` gives a clip's data by its digest."""
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(log_name, log, zipfile.ZIP_DEFLATED)
        for name, digest in files.items():
            archive.writestr(name, read(digest))  # Sound hardly shrinks.
