"""Chooses what can fairly be compared between new samples and earlier ones, and finds what differs.

Labels are compared only with labels, and only in imports that are labelled throughout, since people do not label at
random. A run's answers are compared only with its answers, and only on samples that it did not learn.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from analysis.news.chance import Voices, effect, needed_evidence, voices_of
from analysis.news.phrases import Phrase, grown_phrases
from analysis.news.samples import UNKNOWN, Samples
from gisnn.dialogue import SPLITS, Split
from gisnn.text.keys import Bools, Ints

Measure = Literal["label", "predicted", "shift", "predicted_shift", "unsure", "phrase"]

_THROUGHOUT = 0.95  # of an import's samples
_MOST_INTENTS = 5
_UNLEARNED: tuple[tuple[Split, ...], ...] = ((), ("val", "test"), ("test",))


@dataclass(frozen=True)
class Scope:
    """A Scope says which samples of one side were compared."""

    imports: tuple[int, ...]
    splits: tuple[Split, ...] = ()  # all, if none is named


@dataclass(frozen=True)
class Difference:
    measure: Measure
    now: Scope
    before: Scope
    grew: bool
    intent: int | None = None
    phrase: Phrase | None = None


@dataclass(frozen=True)
class Comparison:
    compared: list[Measure]  # what could be compared fairly
    differences: list[Difference]


@dataclass(frozen=True)
class _Pairing:
    measure: Measure
    now: Scope
    before: Scope
    voices: Voices
    all_splits: Voices  # of the same imports

    def change(self, hit: Bools, tests: int) -> float:
        """Gives the effect of a difference that is beyond chance, and otherwise 0.

        A file's own splits may differ from the whole, as a balanced test split does, so it must show in all the splits
        too. That cannot be asked of confidence, which is higher on what the run has learned.
        """
        judges = [self.voices] if self.measure == "unsure" else [self.voices, self.all_splits]
        if not all(one.evidence(hit) >= needed_evidence(2 * tests) for one in judges):  # It may go either way.
            return 0.0
        effects = [effect(*one.shares(hit)) for one in judges]
        return effects[0] if effects[0] * effects[-1] > 0 else 0.0


def compare(samples: Samples, lists: Mapping[str, Sequence[str]] | None = None) -> Comparison:
    """Finds the differences that are worth a sentence. `lists` are name lists by title."""
    if samples.new.all() or not samples.new.any():
        return Comparison([], [])
    voice = voices_of(samples.new, samples.dialogue, samples.content, samples.caller)

    def fairest(*measures: Measure) -> _Pairing | None:
        """Gives the first pairing that has half of the new side's imports or more, or else any."""
        found = [pairing for measure in measures if (pairing := _pairing(samples, voice, measure))]
        broad = (one for one in found if np.isin(samples.origin[samples.new], one.now.imports).mean() >= 0.5)
        return next(broad, next(iter(found), None))

    pairings = (
        fairest("label", "predicted"),
        fairest("shift", "predicted_shift"),
        fairest("unsure"),
        fairest("phrase"),
    )
    differences: list[Difference] = []
    for one in filter(None, pairings):
        if one.measure == "phrase":
            grown = grown_phrases(samples.texts, one.voices, samples.spans, lists or {})
            differences += [Difference("phrase", one.now, one.before, True, phrase=phrase) for phrase in grown]
        elif one.measure in ("label", "predicted"):
            differences += _of_intents(getattr(samples, one.measure), one)
        elif change := one.change(getattr(samples, one.measure) == 1, 1):
            differences.append(Difference(one.measure, one.now, one.before, change > 0))
    return Comparison([one.measure for one in pairings if one], differences)


def _pairing(samples: Samples, voice: Ints, measure: Measure) -> _Pairing | None:
    """Gives the widest samples on which this measure is fair on both sides, if there are enough of them."""
    known = np.ones_like(samples.new) if measure == "phrase" else getattr(samples, measure) != UNKNOWN
    for now, of_now in _scopes(samples, samples.new, known, measure):
        for before, of_before in _scopes(samples, ~samples.new, known, measure):
            if (voices := Voices.among((of_now | of_before) & known, voice, samples.new)).suffice:
                whole = np.isin(samples.origin, now.imports + before.imports) & known
                return _Pairing(measure, now, before, voices, Voices.among(whole, voice, samples.new))
    return None


def _scopes(samples: Samples, side: Bools, known: Bools, measure: Measure) -> Iterator[tuple[Scope, Bools]]:
    """Yields the fair parts of one side, the widest first.

    Where a run has learned some of a side, the rest of its training split will not do: it is what people have left
    unlabelled. The other splits were drawn at random.
    """
    of_run = measure in ("predicted", "predicted_shift", "unsure")
    due = side & samples.follows if measure in ("shift", "predicted_shift") else side
    for splits in _UNLEARNED if of_run else [()]:
        part = due & np.isin(samples.split, [SPLITS.index(name) for name in splits or SPLITS])
        if not (of_run and samples.learned[part].any()):
            sizes = np.bincount(samples.origin[part])
            whole = np.flatnonzero(
                (sizes > 0) & (np.bincount(samples.origin[part], known[part]) >= _THROUGHOUT * sizes)
            )
            yield Scope(tuple(whole.tolist()), splits), part & np.isin(samples.origin, whole)


def _of_intents(intent: Ints, pairing: _Pairing) -> list[Difference]:
    """Gives the intents whose shares differ, the largest difference first."""
    intents = np.unique(intent[pairing.voices.rows]).tolist()
    changes = {one: pairing.change(intent == one, len(intents)) for one in intents}
    largest = sorted(filter(changes.get, intents), key=lambda one: -abs(changes[one]))[:_MOST_INTENTS]
    return [Difference(pairing.measure, pairing.now, pairing.before, changes[one] > 0, intent=one) for one in largest]
