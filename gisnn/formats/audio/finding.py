"""Finds the clips that turns name, and accounts for those that it does not find."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from gisnn.dialogue import Turn
from gisnn.errors import InputError
from gisnn.formats import limits
from gisnn.formats.audio import paths
from gisnn.formats.audio.holders import Clip, Holder
from gisnn.formats.audio.keys import AUDIO, clip_path
from gisnn.formats.audio.paths import Wanted
from gisnn.formats.reading import Reading
from gisnn.messages import Message, lines, sentences

_NAMES_SHOWN, _NAME_END = 5, 60
FAULTS = {
    "missing": Message("Clips that are not among the files"),
    "address": Message("Clips that are web addresses, which are never fetched"),
    "outside": Message("Paths and links that lead out of the zip archive or folder"),
    "ambiguous": Message("Paths that fit several files, or whose file fits several paths"),
    "oversized": Message("Clips over the limit of {most} MB", most=limits.CLIP_BYTES // limits.MEGABYTE),
    "locked": Message("Clips with a password, or packed by another method than Deflate"),
    "unreadable": Message("Clips that are empty or damaged"),
    "unplayable": Message("Clips in a format that browsers cannot play, such as AMR, SILK, Speex or WMA"),
    "headerless": Message("Clips of raw samples, which browsers cannot play without a header"),
    "other": Message("Files that are not audio"),
}
_CONVERT = Message("Convert them to WAV under the same names; the suffix may differ.")


@dataclass
class Account:
    """An Account says what became of the clips that an import's turns name. Its counts are of turns."""

    searched: bool = False  # whether there were any files to look among
    found: int = 0
    kept: int = 0  # not among the files, but in the workspace already
    lacking: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))  # each turn's path, by fault
    unnamed: list[str] = field(default_factory=list)  # files that no turn names
    decoded: int = 0  # of those found
    added: int = 0  # stored turns that had no clip
    replaced: int = 0  # stored turns that had another
    changed_keys: int = 0  # stored turns that get another `audio` or `nbest`

    @property
    def named(self) -> int:
        return self.found + self.kept + sum(map(len, self.lacking.values()))

    def count(self, path: str, outcome: Clip | str, *, is_stored: bool) -> None:
        if isinstance(outcome, Clip):
            self.found += 1
            self.decoded += outcome.sound.decoded
        elif is_stored:
            self.kept += 1
        else:
            self.lacking[outcome].append(path)

    def unshown(self) -> list[tuple[str, str]]:
        """Gives every path without a clip, with its cause, if they are too many for `warnings` to name."""
        distinct = {fault: dict.fromkeys(self.lacking.get(fault, ())) for fault in FAULTS}
        if not self.searched or max(map(len, distinct.values())) <= _NAMES_SHOWN:
            return []
        return [(path, FAULTS[fault]) for fault, own in distinct.items() for path in own]

    def remarks(self) -> list[str]:
        said: list[str] = []
        if self.named and self.searched:
            counts = {"found": self.found, "named": self.named}
            said.append(Message("Clips found: {found:,} of the {named:,} that the turns name.", **counts))
        counted = (
            Message("Turns whose clips are in the workspace already: {count:,}.", count=self.kept),
            Message("Stored turns that get a clip: {count:,}.", count=self.added),
            Message("Stored turns that get the file's 'audio' or 'nbest': {count:,}.", count=self.changed_keys),
            Message("Clips that are played as 16-bit WAV, and kept as they are: {count:,}.", count=self.decoded),
        )
        said += [sentence for sentence in counted if sentence.values["count"]]
        if self.unnamed:
            said.append(_naming(Message("Clips that no turn names, which are passed over"), self.unnamed))
        return said

    def warnings(self) -> list[str]:
        said: list[str] = []
        if self.replaced:
            said.append(Message("Clips replaced by the file's: {count:,}.", count=self.replaced))
        if not (count := self.named - self.found - self.kept):
            return said
        for fault in FAULTS:
            if (names := self.lacking.get(fault)) and (self.searched or fault == "address"):
                sentence = _naming(FAULTS[fault], names)
                said.append(sentences([sentence, _CONVERT]) if fault in ("unplayable", "headerless") else sentence)
        later = Message(
            "Turns without their clips: {count:,}. A zip archive of them can be imported later.", count=count
        )
        return [lines([*said, later])]


class Found:
    """Found holds, for each turn of some readings that names a clip, that clip or the fault for which it has none."""

    def __init__(self, readings: Sequence[Reading] = (), holders: Sequence[Holder] = ()) -> None:
        """A log's clips are looked for in its own zip archive first, and then in the `holders`."""
        self._outcomes: dict[int, tuple[Turn, Clip | str]] = {}  # by identity, since equal turns may differ in folder
        search = Search()
        for reading in readings:
            named = _named(reading)
            own = search.among([reading.clips] if reading.clips else [], {wanted for _, wanted in named})
            self._outcomes |= {id(turn): (turn, own[wanted]) for turn, wanted in named}
        left = [turn for turn, outcome in self._outcomes.values() if isinstance(outcome, str)]
        if holders:
            shared = search.among(holders, {Wanted(clip_path(turn.meta) or "") for turn in left})
            for turn in left:
                if (outcome := shared[Wanted(clip_path(turn.meta) or "")]) != "missing":
                    self._outcomes[id(turn)] = turn, outcome
        self.searched, self.unnamed = bool(search.holders), search.unnamed()

    def of(self, turn: Turn) -> Clip | str:
        return self._outcomes.get(id(turn), (turn, "missing"))[1]


class Search:
    """A Search looks paths up in holders, and remembers which files they meant."""

    def __init__(self) -> None:
        self.holders: dict[Holder, set[str]] = {}
        self._bytes = 0

    def among(self, holders: Sequence[Holder], wanted: Collection[Wanted]) -> dict[Wanted, Clip | str]:
        """Gives each path's clip, or its fault."""
        matched = [(holder, paths.match(wanted, holder.names, holder.top)) for holder in holders]
        for holder, files in matched:
            self._take(holder, {name for names in files.values() for name in names})
        outcomes: dict[Wanted, Clip | str] = {}
        for one in wanted:
            results = [_first_clip(holder, files[one]) for holder, files in matched if one in files]
            clips = {result.digest: result for result in results if isinstance(result, Clip)}
            outcomes[one] = "ambiguous" if len(clips) > 1 else next(iter([*clips.values(), *results]), _absent(one))
        return outcomes

    def unnamed(self) -> list[str]:
        others = (name for holder, meant in self.holders.items() for name in holder.names if name not in meant)
        return sorted(filter(paths.suffix_of, others))

    def _take(self, holder: Holder, names: set[str]) -> None:
        """Notes the files that are about to be read, and refuses too many before any is."""
        meant = self.holders.setdefault(holder, set())
        self._bytes += sum(size for size in map(holder.size, names - meant) if size <= limits.CLIP_BYTES)
        meant |= names
        if self._bytes > limits.ALL_CLIPS_BYTES:
            most = limits.ALL_CLIPS_BYTES // limits.MEGABYTE
            raise InputError("The clips are larger than the limit of {most:,} MB. Import them in parts.", most=most)


def _named(reading: Reading) -> list[tuple[Turn, Wanted]]:
    named, start = [], 0
    for folder, end in reading.folders or [("", len(reading.dialogues))]:
        said = [turn for one in reading.dialogues[start:end] for turn in one.turns if AUDIO in turn.meta]
        named += [(turn, Wanted(path, folder)) for turn in said if (path := clip_path(turn.meta))]
        start = end
    return named


def _first_clip(holder: Holder, names: list[str]) -> Clip | str:
    clips = (clip for clip in map(holder.examine, names) if isinstance(clip, Clip))
    return next(clips, holder.examine(names[0])) if names else "ambiguous"


def _absent(wanted: Wanted) -> str:
    return "address" if paths.is_address(wanted.path) else "outside" if paths.leads_up(wanted.path) else "missing"


def _naming(what: str, names: list[str]) -> Message:
    """Counts the paths and names the first few, each by its end, which is the part that tells it from the others."""
    distinct = list(dict.fromkeys(names))
    shown = [repr(name if len(name) <= _NAME_END else f"…{name[-_NAME_END:]}") for name in distinct[:_NAMES_SHOWN]]
    listed = ", ".join([*shown, "..."] if distinct[_NAMES_SHOWN:] else shown).replace("\\\\", "\\")  # for Windows
    return Message("{what}: {count:,} ({names}).", what=what, count=len(names), names=listed)
