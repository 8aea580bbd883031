"""Makes weeks of new logs from the real corpora, with some intents hidden from the labelled part."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from analysis.discovery.groups import Group
from benchmarks.common import corpus_file, corpus_named
from gisnn.data.corpus import NO_LABEL, TRAIN, Corpus
from gisnn.formats import read_file
from gisnn.text.keys import Bools, Ints

PHONE = "phone_call"
_LEAST_SAMPLES, _LEAST_PURITY = 5, 0.7


@dataclass(frozen=True)
class Week:
    """A Week is a corpus whose new samples are unlabelled, with the truth about them."""

    corpus: Corpus
    truth: Ints  # [rows] the place of each sample's intent among the hidden ones, or -1
    hidden: int  # how many intents are hidden
    whole: Corpus  # with every label, and the dialogues that were dropped
    kept: Bools  # [rows of `whole`] which of them are in `corpus`

    def matches(self, groups: Sequence[Group]) -> list[int]:
        """Gives the hidden intent that each group has five samples of and is 70% made of, or -1."""
        counts = [np.bincount(self.truth[one.rows] + 1, minlength=self.hidden + 2)[1:] for one in groups]
        return [
            int(count.argmax()) if count.max() >= max(_LEAST_SAMPLES, _LEAST_PURITY * len(one.rows)) else -1
            for one, count in zip(groups, counts, strict=True)
        ]

    def found(self, groups: Sequence[Group]) -> int:
        """Counts the hidden intents that one of the first 2n + 1 groups matches."""
        return len(set(self.matches(groups[: 2 * self.hidden + 1])) - {-1})


def week_of(whole: Corpus, new: Bools, hidden: Sequence[str], *, turns: int | None = None) -> Week:
    """Unlabels the `new` rows, and drops the other dialogues that have a hidden intent or one of a hidden topic.

    With `turns`, new dialogues that have one are kept only until they hold that many such samples.
    """
    places = [
        next((at for at, one in enumerate(hidden) if one in (name, name.split(".")[0])), -1) for name in whole.intents
    ]
    truth = np.where(whole.target, np.array([*places, -1])[whole.label], -1)
    held = np.bincount(whole.dialogue, truth >= 0)
    allowed = np.bincount(whole.dialogue, new) > 0
    if turns is not None:
        allowed &= np.cumsum(held * allowed) <= turns
    keep = ((held == 0) | allowed)[whole.dialogue]
    unlabelled = replace(whole, label=np.where(new, NO_LABEL, whole.label), split=np.full(len(new), TRAIN))
    return Week(unlabelled.select(keep), truth[keep], len(hidden), whole, keep)


def drawn_week(name: str, draw: int, hidden: Sequence[str], *, turns: int | None = None, share: float = 0.25) -> Week:
    """Takes a share of a corpus's dialogues as the new ones."""
    whole = corpus_named(name)
    new = np.random.default_rng(draw).random(len(whole.text))[whole.dialogue] < share
    return week_of(whole, new, hidden, turns=turns)


def banking_week(draw: int, hidden: int = 10, *, tuning: bool = False) -> Week:
    """Hides intents of BANKING77. The new logs are its test file, or for `tuning` a part of its training file."""
    trained = corpus_named("BANKING77")
    names = np.random.default_rng(draw).permutation(trained.intents)[:hidden].tolist()
    if tuning:
        return drawn_week("BANKING77", draw, names, share=0.3)
    files = [read_file(corpus_file(name)).dialogues for name in ("BANKING77", "banking77/test.csv")]
    whole = Corpus.from_dialogues([*files[0], *files[1]])
    return week_of(whole, whole.dialogue >= len(files[0]), names)
