"""Measures the default model's slots, what they add to its intents, and how many misheard names it restores.

python -m benchmarks.slots [--splits 5] [--validation] [--plain]
"""

import time
from argparse import ArgumentParser
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

from benchmarks.common import corpus_file, corpus_named
from commands.printing import print_table
from gisnn.data.corpus import TEST, VAL, Corpus
from gisnn.inference.trust import measure_trust
from gisnn.paper import random_split
from gisnn.recipes import RECIPES
from gisnn.spans import Span, Spans
from gisnn.text.keys import Ints
from gisnn.training import train

_LISTS = {
    "NLPCC 2018": {"singers": "nlpcc2018/singer.txt", "songs": "nlpcc2018/song.txt"},
    "CCKS2018": {"singers": "ccks2018/singers.txt", "songs": "ccks2018/songs.txt"},
}
_SONGS_AND_SINGERS = ("song", "singer", "artist")
_MOST_MEASURED = 10_000  # more than either test split has
_SHARES = {
    "accuracy": "Accuracy",
    "f1": "Slot F1",
    "frame": "Frame accuracy",
    "restored": "Misheard songs and singers restored",
    "changed": "The others changed",
    "word": "The most attended character is the most needed",
    "turn": "The most attended turn is the most needed",
    "earlier_turn": "The same, where that is not the last turn",
    "gate_open": "Gate open where the history rescued the answer",
    "gate_shut": "Gate shut at a new topic",
}
TITLES = [*_SHARES.values(), "Training, CPU seconds"]


class Shares:
    """Shares count hits and tries by name, over any number of splits."""

    def __init__(self) -> None:
        self.hits, self.tries = Counter[str](), Counter[str]()

    def add(self, name: str, hits: int, tries: int = 1) -> None:
        self.hits[name] += hits
        self.tries[name] += tries

    def shown(self, name: str) -> str | None:
        return f"{self.hits[name] / self.tries[name]:.4f} of {self.tries[name]:,}" if self.tries[name] else None


def score_spans(shares: Shares, corpus: Corpus, rows: Ints, right: Sequence[bool], found: Sequence[Spans]) -> None:
    """Scores the annotated rows, of which `right` says whether the intent was.

    A span is right if its start, end and slot are, and F1 is micro-averaged. A frame is right if its intent and all
    its spans are. A misheard name is restored if a predicted span that overlaps it means that name, and any other is
    changed if such a span has another value.
    """
    for row, text, intent, spans in zip(rows.tolist(), corpus.texts_at(rows), right, found, strict=True):
        if (truth := corpus.spans.get(row)) is None:
            continue
        ours, theirs = ({(span.start, span.end, span.label) for span in some} for some in (spans, truth))
        shares.add("f1", 2 * len(ours & theirs), len(ours) + len(theirs))
        shares.add("frame", intent and ours == theirs)
        for name in (span for span in truth if span.label in _SONGS_AND_SINGERS):
            over = [span for span in spans if span.start < name.end and name.start < span.end]
            if name.value:
                shares.add("restored", any(_meant(text, span) == name.value for span in over))
            else:
                shares.add("changed", any(span.value not in (None, _meant(text, name)) for span in over))


def _meant(text: str, span: Span) -> str:
    return span.value or text[span.start : span.end]


def measure(
    name: str,
    *,
    lists: bool,
    splits: int,
    part: int,
    split: Callable[[Corpus, int], Corpus] = random_split,
    thin: Callable[[Corpus, int], Corpus] | None = None,
    most: int = _MOST_MEASURED,
    **options: Any,
) -> list[object]:
    """Gives a column of the table: the shares over all the splits, and a training's mean CPU time.

    `split` and `thin` take a corpus and a seed. The second gives the part that is trained on.
    The `options` are those of `train`.
    """
    files = _LISTS[name] if lists else {}
    names = {title: corpus_file(file).read_text("utf-8").splitlines() for title, file in files.items()}
    shares, seconds = Shares(), 0.0
    for seed in range(splits):
        corpus, began = split(corpus_named(name), seed), time.process_time()
        model = train(thin(corpus, seed) if thin else corpus, RECIPES["default"], seed=seed, lexicons=names, **options)
        seconds += time.process_time() - began
        model, rows = model.remembering(), corpus.labelled(part)
        scores = model.score(corpus, rows)
        answers = zip(scores.probabilities.argmax(1), corpus.label[rows], strict=True)
        right = [model.intents[answer] == corpus.intents[label] for answer, label in answers]
        shares.add("accuracy", sum(right), len(right))
        if scores.spans is not None:
            score_spans(shares, corpus, rows, right, scores.spans)
        trust = measure_trust(model, corpus.select(corpus.split == part), most=most)
        for key in trust.keys() & _SHARES:
            shares.add(key, trust[key]["hits"], trust[key]["of"])
    return [*map(shares.shown, _SHARES), f"{seconds / splits:.1f}"]


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="*", default=list(_LISTS))
    parser.add_argument("--splits", type=int, default=5)
    parser.add_argument("--validation", action="store_true", help="score the validation parts, to make a choice")
    parser.add_argument("--plain", action="store_true", help="train without slots, to compare")
    parser.add_argument("--device")
    given = parser.parse_args()
    options = {"splits": given.splits, "part": VAL if given.validation else TEST, "device": given.device}
    for name in given.corpora:
        columns = [measure(name, lists=lists, slots=not given.plain, **options) for lists in (False, True)]
        print_table([f"{name}, {given.splits} splits", "Without lists", "With"], zip(TITLES, *columns, strict=True))
        print(flush=True)


if __name__ == "__main__":
    main()
