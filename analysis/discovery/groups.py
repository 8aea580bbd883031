"""Finds the groups of samples that fit no intent."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import rel_entr

from analysis.discovery.cores import find_cores, walk_of
from analysis.discovery.growing import Grown, grow
from analysis.discovery.naming import telling_phrases
from analysis.discovery.samples import CATCH_ALL, HELD_OUT, KNOWN, NEW, Samples
from analysis.discovery.space import Space, neighbour_graph
from gisnn.data.corpus import NO_LABEL, Corpus
from gisnn.messages import Message
from gisnn.progress import Progress, portion, silent
from gisnn.text.keys import Bools, Floats, Ints

Encode = Callable[[Sequence[str]], Floats | None]
Kind = Literal["new", "catch_all", "first"]

_LEAST_SURPRISE = 10.0


@dataclass(frozen=True)
class Group:
    """A Group holds like samples that fit no intent."""

    rows: Ints  # in the corpus, the typical first and the strays last; none is in another group or in the test split
    by_history: Bools  # for each of `rows`, whether it is there because of the turn before it
    sure: int  # this many of `rows` are well inside the group, and the rest at its edge
    typical: Ints  # up to five of `rows`, with different texts
    tests: Ints  # the unlabelled test samples that would belong to it
    phrases: tuple[str, ...]
    nearest: str | None  # the intent of the labelled samples that are most like it
    kind: Kind
    score: float  # orders groups of one kind
    similar: int  # how many of the labelled dialogues that were read have such a sample
    expected: float  # how many would, if they were like the unlabelled dialogues

    @property
    def name(self) -> str:
        return " · ".join(self.phrases)


def find_groups(
    corpus: Corpus, *, encode: Encode | None = None, limit: int = 30, progress: Progress = silent
) -> list[Group]:
    """Gives at most `limit` groups, the likeliest first. `encode` is asked once, for the vectors of some texts."""
    samples = Samples.of(corpus)
    new, caught, known = samples.weights.T
    if not new.any():
        return []
    first = np.unique(samples.wording, return_index=True)[1]
    vectors = encode(corpus.texts_at(samples.rows[first])) if encode else None
    space = Space.of(samples.wordings, samples.compared, vectors)
    graph = neighbour_graph(space[: samples.compared], portion(progress, 0, 0.7), Message("Comparing samples"))
    graph.resize(len(space), len(space))
    settled = caught + known
    share = new.sum() / (new.sum() + settled.sum())
    cores = [core for core in find_cores(walk_of(graph), new, settled) if new[core].sum() >= 4]
    cores = sorted(cores, key=lambda core: -new[core].sum())[: 2 * limit]
    groups = [_described(samples, one, share) for one in grow(space, cores, new, settled) if len(one.members)]
    groups = [one for one in groups if one.kind == "first" or one.score >= _LEAST_SURPRISE]
    return sorted(groups, key=lambda one: -one.score)[:limit]


def _described(samples: Samples, grown: Grown, share: float) -> Group:
    corpus, scores = samples.corpus, grown.scores[samples.wording]
    own = np.flatnonzero(np.isin(samples.wording, grown.members) & (samples.status == NEW))
    own = own[np.argsort(-scores[own], kind="stable")]
    counts = samples.dialogues(grown.reach)
    similar, total = counts[CATCH_ALL] + counts[KNOWN], counts.sum()
    surprise = rel_entr(counts[NEW], share * total) + rel_entr(similar, (1 - share) * total)
    labelled = np.flatnonzero(samples.intent != NO_LABEL)
    near = samples.intent[labelled[np.argsort(-grown.scores[labelled])[:15]]]
    rows = samples.rows[own]
    return Group(
        rows=rows,
        by_history=np.zeros(len(rows), bool),
        sure=int((scores[own] >= 0.5).sum()),
        typical=rows[np.sort(np.unique(samples.wording[own], return_index=True)[1])[:5]],
        tests=samples.rows[(samples.status == HELD_OUT) & (scores >= grown.least)],
        phrases=telling_phrases(corpus.texts_at(rows[:200]), samples.wordings[:: len(samples.wordings) // 300 + 1]),
        nearest=corpus.intents[np.bincount(near).argmax()] if len(near) else None,
        kind="new" if len(near) else "first",
        score=float(surprise) if len(near) else float(len(rows)),
        similar=int(similar),
        expected=float(counts[NEW] * (1 - share) / share),
    )
