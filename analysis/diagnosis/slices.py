"""Finds groups of samples on which a model is worse than on the rest, by more than chance would allow."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from scipy import stats

from gisnn.data.metadata import shown_metadata
from gisnn.text.keys import Bools, Ints

MIN_DIALOGUES = 20
_LEVEL = 0.05
_LEAST_RATIO = 1.25  # of the slice's error rate to the others'
_SAME = 0.6  # the overlap at which two slices say the same
_MOST = {"phrase": 8, "meta": 6}
_LENGTHS = ((1, 2), (3, 4), (5, 8), (9, 16), (17, 32), (33, 64), (65, 99_999))
_DEPTHS = ((0, 0), (1, 1), (2, 3), (4, 7), (8, 99_999))

FIELDS = ("phrase", "length", "depth", "shift", "rare", "meta")
"""These are the fields of the sample filter that a slice can be of."""

Slice = tuple[str, Any]
"""A Slice is a field of the sample filter, and its value."""


def candidates(
    texts: Sequence[str], depth: Ints, shift: Sequence[bool | None], rare: Bools, meta: Sequence[Mapping[str, Any]]
) -> dict[Slice, Ints]:
    """Gives the members of every slice worth a test. Each argument has an item for each sample."""
    length = np.array([len(text) for text in texts])
    found: dict[Slice, Any] = {("rare", True): np.flatnonzero(rare)}
    for name, values, spans in (("length", length, _LENGTHS), ("depth", depth, _DEPTHS)):
        found |= {(name, span): np.flatnonzero((values >= span[0]) & (values <= span[1])) for span in spans}
    for name, wanted in (("yes", True), ("no", False)):
        found["shift", name] = [at for at, value in enumerate(shift) if value == wanted]
    common = Counter(phrase for text in texts for phrase in set(_phrases(text)))
    members = defaultdict(list)
    for at, (text, facts) in enumerate(zip(texts, meta, strict=True)):
        named: list[Slice] = [("phrase", one) for one in set(_phrases(text)) if common[one] >= MIN_DIALOGUES]
        named += [("meta", pair) for pair in shown_metadata(facts).items()]
        for one in named:
            members[one].append(at)
    return {one: np.array(rows) for one, rows in (found | members).items() if len(rows) >= MIN_DIALOGUES}


def weak_slices(slices: Mapping[Slice, Ints], wrong: Bools, dialogue: Ints) -> list[Slice]:
    """Gives the weak slices, the surest first. With errors spread at random, the chance of finding any is under 5%.

    That rests on Fisher's exact test with Bonferroni's correction, half of the 5% going to the many phrases. Errors
    cluster in dialogues, so a slice counts only as many trials as it has dialogues.
    """
    phrases, found = sum(name == "phrase" for name, _ in slices), []
    for one, rows in slices.items():
        trials, others = len(np.unique(dialogue[rows])), len(wrong) - len(rows)
        rate, errors_elsewhere = wrong[rows].mean(), wrong.sum() - wrong[rows].sum()
        if trials < MIN_DIALOGUES or not others or rate <= _LEAST_RATIO * errors_elsewhere / others:
            continue
        errors = int(rate * trials + 1e-9)
        p = stats.hypergeom.sf(errors - 1, trials + others, errors + errors_elsewhere, trials)
        if p * (phrases if one[0] == "phrase" else len(slices) - phrases) < _LEVEL / 2:
            found.append((p, str(one), one))
    kept: list[Slice] = []
    for *_, one in sorted(found):
        alike = [other for other in kept if other[0] == one[0]]
        repeats = any(np.isin(slices[one], slices[other]).mean() > _SAME for other in alike)
        if not repeats and len(alike) < _MOST.get(one[0], len(slices)):
            kept.append(one)
    return kept


def _phrases(text: str) -> Iterator[str]:
    """Yields runs of one to three characters, or in a spaced script its words."""
    if text.isascii():
        yield from (word for word in text.split() if word.isalpha() and len(word) > 2)
    else:
        runs = (text[at : at + size] for size in (1, 2, 3) for at in range(len(text) - size + 1))
        yield from filter(str.isalnum, runs)
