"""Reads the files inside a .gz file or a zip archive."""

import gzip
import io
import posixpath
import re
import zipfile
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from pathlib import PurePath

from gisnn.dialogue import Split
from gisnn.formats import limits
from gisnn.formats.audio.holders import Zip, decoded_name
from gisnn.formats.audio.keys import AUDIO
from gisnn.formats.audio.paths import suffix_of
from gisnn.formats.reading import Problem, Reading
from gisnn.formats.source import Source
from gisnn.formats.values import Refusal, as_split, listed, shown
from gisnn.messages import Message

GZIP = b"\x1f\x8b"
_DATA_SUFFIXES = frozenset(
    {".csv", ".tsv", ".txt", ".json", ".jsonl", ".ndjson", ".yml", ".yaml", ".md", ".xlsx", ".xls", ".parquet"}
)
_ABOUT = re.compile(r"readme|licen[cs]e|notice|changelog|citation|说明|dataset_(infos?|dict)$|schema$", re.IGNORECASE)
_ADDED = re.compile(r"(^|/)(__MACOSX/|\.[^./]|~\$)|/$")
_WORD = re.compile(r"[A-Za-z]{3,}|训练|验证|测试")


def gunzipped(source: Source) -> Source:
    """Gives the file inside, under the same name but with its own suffix."""
    with source.unpacking(".gz file"), gzip.open(io.BytesIO(source.data)) as file:
        data = file.read(limits.UNPACKED_BYTES + 1)
    source.check_unpacked(len(data))
    inner = Source(data, source.reading.name, source.options)
    if source.suffix in (".gz", ".gzip"):
        inner.suffix = PurePath(PurePath(source.reading.name).stem).suffix.lower()
    return inner


def read_zip(source: Source, read: Callable[[Source], Reading], *, clips_alone: bool) -> Reading:
    """Reads each data file in the archive with `read`, and joins the results in the order of the files' names.

    The other files become the reading's `clips`. With `clips_alone`, the archive need hold nothing else.
    """
    whole, files = source.reading, _files(source)
    members = _chosen(source, files, clips_alone=clips_alone)
    source.check_unpacked(sum(entry.file_size for entry in members.values()))
    others = {name: entry for name, entry in files.items() if name not in members}
    if any(map(suffix_of, others)):
        whole.clips = _holder(source, others)
    ids: Counter[str] = Counter()
    turns = 0
    for name, entry in members.items():
        if entry.flag_bits & 1:
            raise source.error("it has a password. Unpack it first.")
        with source.unpacking("zip archive"):
            member = Source(source.listing.read(entry), f"{whole.name}, {name}", source.options)
        member.reading.members = whole.members
        part = read(member)
        if (turns := turns + sum(len(one.turns) for one in part.dialogues)) > limits.LINES:
            raise source.error("it has more records than the limit of {limit:,}. Split it.", limit=limits.LINES)
        ids.update({one.id for one in part.dialogues if one.id and not one.is_row})
        if len(members) > 1 and (split := _split_in(name)) and not any(one.split for one in part.dialogues):
            part.notes.append(Message("Its name puts it in the split {split!r}.", split=split))
            for dialogue in part.dialogues:
                dialogue.split = split
        _join(whole, part, name)
    if not whole.clips and others and any(AUDIO in turn.meta for one in whole.dialogues for turn in one.turns):
        whole.clips = _holder(source, others)  # Clips need have no suffix.
    elif source.options.member is None and (passed := [name for name in others if not suffix_of(name)]):
        note = Message("These files in the archive are passed over: {files}.", files=listed(passed))
        whole.notes.insert(0, note)
    if len(members) > 1:
        source.note("These files are read together: {files}. To read one, give {--member}.", files=listed(members))
    if shared := sum(count > 1 for count in ids.values()):
        source.note(
            "Ids that stand in several files, each time as a dialogue of its own: {count:,}. If the files continue "
            "one another, unpack them and import them in order.",
            count=shared,
        )
    return whole


def clips_in(source: Source) -> Zip:
    """Gives all of an archive's files as clips, whatever else it holds."""
    return _holder(source, _files(source))


def _holder(source: Source, entries: dict[str, zipfile.ZipInfo]) -> Zip:
    size = source.file.stat().st_size if source.file else len(source.data)
    return Zip(source.reading.name, source.listing, size, entries)


def _files(source: Source) -> dict[str, zipfile.ZipInfo]:
    """Gives the archive's files by name, without its folders and what an operating system has added."""
    files = {_name_of(entry).replace("\\", "/"): entry for entry in source.listing.infolist()}
    return {name: files[name] for name in sorted(files) if not _ADDED.search(name)}


def _chosen(source: Source, every: dict[str, zipfile.ZipInfo], *, clips_alone: bool) -> dict[str, zipfile.ZipInfo]:
    files = {name: entry for name, entry in every.items() if not suffix_of(name)}
    source.reading.members = list(files)
    if (wanted := source.options.member) is not None:
        if wanted not in files:
            raise source.error(
                "{--member} {name} is not among its files: {all}.", name=shown(wanted), all=listed(files)
            )
        return {wanted: files[wanted]}
    data = {name: entry for name, entry in files.items() if len(every) == 1 or may_be_data(PurePath(name))}
    if not data and not (clips_alone and len(files) < len(every)):
        raise source.error("it is a zip archive without a file of dialogues. It holds: {all}.", all=listed(every))
    return data


def may_be_data(path: PurePath) -> bool:
    return path.suffix.lower() in _DATA_SUFFIXES and not _ABOUT.match(path.stem)


def _name_of(entry: zipfile.ZipInfo) -> str:
    """Gives a file's name. macOS and Chinese Windows do not mark its encoding, so zipfile takes it for CP437."""
    with suppress(UnicodeError):
        if not entry.flag_bits & 0x800:
            return decoded_name(entry.filename.encode("cp437")) or entry.filename
    return entry.filename


def _split_in(name: str) -> Split | None:
    """Gives the one split that a file's name, or else its folder's, mentions."""
    for part in reversed(PurePath(name).parts[-2:]):
        splits = set()
        for word in _WORD.findall(part):
            with suppress(Refusal):
                splits.add(as_split(word))
        if len(splits) == 1:
            return splits.pop()
    return None


def _join(whole: Reading, part: Reading, name: str) -> None:
    if not whole.format:
        whole.format, whole.encoding, whole.mapping = part.format, part.encoding, part.mapping
        whole.columns, whole.sheets = part.columns, part.sheets
    whole.dialogues += part.dialogues
    whole.folders.append((posixpath.dirname(name), len(whole.dialogues)))
    whole.topics |= part.topics
    whole.notes += [Problem(name, note).message for note in part.notes]
    for problem in part.problems:
        whole.problems.append(Problem(Message("{file}, {place}", file=name, place=problem.place), problem.cause))
