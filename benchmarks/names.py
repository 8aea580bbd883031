"""Measures how well misheard names are matched to lists, given their spans, and how quickly among a million names.

python -m benchmarks.names
"""

import re
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import TypeVar

import numpy as np
from safetensors.numpy import load_file, save_file

from benchmarks.common import corpus_file, corpus_named
from commands.printing import print_table
from gisnn.data.corpus import TEST
from gisnn.paper import random_split
from gisnn.text.name_matching import NameMatcher
from gisnn.text.recognition_errors import SoundAlikes
from gisnn.text.sound_distance import sound_tables

_SEEDS, _MILLION, _QUERIES, _SLACK = 5, 1_000_000, 500, 2
_PARTS = ("in no test split", "in a test split")  # thresholds were chosen on the first alone
_SLOT = re.compile(r"<(\w+)>(.*?)(?:\|\|(.*?))?</\1>")
_Result = TypeVar("_Result")


@dataclass(frozen=True)
class Span:
    """A Span is a labelled name in a turn. `meant` is None if it was heard rightly."""

    title: str
    text: str
    start: int
    end: int
    meant: str | None = None

    @property
    def heard(self) -> str:
        return self.text[self.start : self.end]


def _lines(name: str) -> list[str]:
    return corpus_file(name).read_text("utf-8").splitlines()


def _by_part(name: str, dialogues: Sequence[list[Span]]) -> list[list[Span]]:
    """Gives the spans of the dialogues that no seed tests on, and then those of the others."""
    corpus, tested = corpus_named(name), set[int]()
    for seed in range(_SEEDS):
        tested.update(corpus.dialogue[random_split(corpus, seed).split == TEST].tolist())
    return [
        [span for at, spans in enumerate(dialogues) if (at in tested) == wanted for span in spans]
        for wanted in (False, True)
    ]


def nlpcc_spans() -> list[list[Span]]:
    dialogues: dict[str, list[Span]] = {}
    for line in filter(None, _lines("NLPCC 2018")):
        name, _, _, tagged = line.split("\t")
        spans, text = dialogues.setdefault(name, []), _SLOT.sub(r"\2", tagged)
        for slot in _SLOT.finditer(tagged):
            if slot[1] in ("song", "singer"):
                start = len(_SLOT.sub(r"\2", tagged[: slot.start()]))
                spans.append(Span(slot[1], text, start, start + len(slot[2]), slot[3]))
    return _by_part("NLPCC 2018", list(dialogues.values()))


def ccks_spans() -> list[list[Span]]:
    values = (re.findall(r'"(song|artist)": ?"(.*?)"', line) for line in _lines("CCKS2018"))
    return _by_part("CCKS2018", [[Span(title, value, 0, len(value)) for title, value in own] for own in values])


def figures(matcher: NameMatcher, spans: Sequence[Span], slack: int = 0, *, shifted: bool = False) -> list[object]:
    """Counts the misheard names and the share restored, then the others and the share that do not end as they were.

    With `shifted`, one end of each span is first moved by one or two characters, where its text leaves room.
    """
    random, restored, changed = Random(0), [], []
    for span in spans:
        start, end = span.start, span.end
        if shifted:
            moves = [move for by in (-2, -1, 1, 2) for move in ((start + by, end), (start, end + by))]
            start, end = random.choice([(a, b) for a, b in moves if 0 <= a < b <= len(span.text)] or [(start, end)])
        match = matcher.match(span.title, span.text, start, end, slack=slack)
        value = match.name if match else span.text[start:end]
        if span.meant:
            restored.append(value == span.meant)
        else:
            changed.append(value != span.heard)
    return [len(restored), float(np.mean(restored)) if restored else "", len(changed), float(np.mean(changed))]


def accuracy() -> None:
    parts = nlpcc_spans()
    lists = {title: _lines(f"nlpcc2018/{title}.txt") for title in ("song", "singer")}
    counts = {title: Counter(one.meant or one.heard for one in parts[0] if one.title == title) for title in lists}
    plain, weighted = NameMatcher.build(lists), NameMatcher.build(lists, counts)
    large = NameMatcher.build({"song": _lines("ccks2018/songs.txt"), "artist": _lines("ccks2018/singers.txt")})
    rows = [["NLPCC 2018", part, *figures(plain, spans)] for part, spans in zip(_PARTS, parts, strict=True)]
    rows += [
        ["with weights from the first part", _PARTS[1], *figures(weighted, parts[1])],
        [f"and a slack of {_SLACK}", _PARTS[1], *figures(weighted, parts[1], _SLACK)],
        ["and every span shifted", _PARTS[1], *figures(weighted, parts[1], _SLACK, shifted=True)],
    ]
    for part, spans in zip(_PARTS, ccks_spans(), strict=True):
        for title in large.titles:
            rows.append([f"CCKS2018 {title}s", part, *figures(large, [one for one in spans if one.title == title])])
    print_table(["spans", "dialogues", "misheard", "restored", "others", "changed"], rows)


def _timed(work: Callable[[], _Result]) -> tuple[_Result, float]:
    began = time.process_time()
    return work(), time.process_time() - began


def _generated_names(count: int) -> list[str]:
    """Joins the start of one real song to the end of another, to keep the uneven spread of real sounds."""
    songs, random = [song for song in _lines("ccks2018/songs.txt") if not song.isascii()], Random(0)
    names: dict[str, None] = {}
    while len(names) < count:
        names[random.choice(songs)[: random.randint(1, 4)] + random.choice(songs)[-random.randint(1, 3) :]] = None
    return list(names)


def speed() -> None:
    names, turns, random = _generated_names(_MILLION), corpus_named("NLPCC 2018").texts, Random(0)
    alikes, meant = SoundAlikes(turns), random.sample(names, _QUERIES)
    heard = [alikes.mishear(name, random) for name in meant]
    spans = [(f"播放{name}这首歌", 2, 2 + len(name)) for name in heard]
    built, building = _timed(lambda: NameMatcher.build({"song": names}))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "names.safetensors"
        save_file(built.arrays(), path)
        matcher, loading = _timed(lambda: NameMatcher.from_arrays(load_file(path)))
        rows = [("build, s", building), ("file, MB", path.stat().st_size / 1e6), ("load, s", loading)]
    sound_tables.cache_clear()
    rows.append(("tables of sounds, once in a process, s", _timed(sound_tables)[1]))
    for slack in (0, _SLACK):
        _, alone = _timed(lambda: [matcher.match("song", *span, slack=slack) for span in spans])  # noqa: B023
        _, together = _timed(lambda: matcher.match_many("song", spans, slack=slack))  # noqa: B023
        rows.append((f"a misheard span, slack {slack}, ms", 1000 * alone / _QUERIES))
        rows.append(("the same in a batch, ms", 1000 * together / _QUERIES))
    rows.append(("scores of whole turns, a second", len(turns) / _timed(lambda: matcher.scores(turns))[1]))
    print_table(["a million names, in CPU time", ""], rows)


if __name__ == "__main__":
    accuracy()
    speed()
