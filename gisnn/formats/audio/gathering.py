"""Sorts the files and folders that a command names into logs and clips."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from gisnn.formats.archives import may_be_data
from gisnn.formats.audio.holders import Folder, Holder
from gisnn.formats.audio.keys import AUDIO, clip_path
from gisnn.formats.files import clips_at, read_file
from gisnn.formats.reading import Reading, ReadOptions


def gather(paths: Sequence[Path], audio: Sequence[Path], options: ReadOptions) -> tuple[list[Reading], list[Holder]]:
    """Gives the logs, and the holders of clips that they share. Each of `audio` is such a holder.

    So is a folder among the `paths`, unless no file is named and it has logs of its own. Where no clips are named at
    all, a log has those that its paths lead to from its own folder.
    """
    files = [path for path in paths if not path.is_dir()]
    readings = [read_file(file, options, clips_alone=True) for file in files]
    holders = [clips_at(path) for path in audio]
    for path in filter(Path.is_dir, paths):
        folder = Folder(path)
        if logs := [] if files else [file for file in sorted(path.glob("[!.~]*")) if may_be_data(file)]:
            readings += [replace(read_file(log, options), clips=folder) for log in logs]
        else:
            holders.append(folder)
    if not holders and all(reading.format for reading in readings):
        for reading, file in zip(readings, files, strict=False):
            reading.clips = reading.clips or _beside(reading, file)
    return readings, holders


def _beside(reading: Reading, file: Path) -> Folder | None:
    metas = (turn.meta for one in reading.dialogues for turn in one.turns if AUDIO in turn.meta)
    folder = Folder(file.parent, only={path for meta in metas if (path := clip_path(meta))})
    return folder if folder.names else None
