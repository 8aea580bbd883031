"""Finds the groups of samples that fit no intent.

No model is consulted, since a model is often sure that a new intent's samples belong to its catch-all. Labelled and
unlabelled samples are compared instead: a new intent is a region that has many of the second and few of the first.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from analysis.discovery.cores import Walk
from analysis.discovery.follow_ups import FollowUps
from analysis.discovery.naming import Name, Namer
from analysis.discovery.samples import CATCH_ALL, HELD_OUT, NEW, Samples
from analysis.discovery.search import Found, Kind, Search
from analysis.discovery.space import Space, neighbour_graph
from gisnn.data.corpus import Corpus
from gisnn.messages import Message
from gisnn.progress import Progress, portion, silent
from gisnn.text.keys import Bools, Floats, Ints

Encode = Callable[[Sequence[str]], Floats | None]

_SURE, _SURE_TO_RELABEL = 0.6, 0.8
_LEAST_COVERED = 0.4  # a group that is not known to be new must be mostly what its name says
_TYPICAL, _VOTERS = 5, 15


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
    score: float  # orders the groups of one kind; for "new", the log likelihood ratio against chance
    similar: int  # how many of the labelled dialogues that were read have such a sample
    expected: float  # how many would, if they were like the unlabelled dialogues

    @property
    def name(self) -> str:
        return " · ".join(self.phrases)


def find_groups(
    corpus: Corpus, *, encode: Encode | None = None, limit: int = 30, progress: Progress = silent
) -> list[Group]:
    """Gives at most `limit` groups, the likeliest first, and those in a catch-all last.

    `encode` is asked once for the vectors of some texts, and gives zeros for a text that has none, or None for all.
    """
    samples = Samples.of(corpus)
    if not samples.uses[:, [NEW, CATCH_ALL]].any():
        return []
    space = Space.of(samples, encode(samples.texts) if encode else None)
    graph = neighbour_graph(space, samples, portion(progress, 0, 0.6), Message("Comparing samples"))
    search = Search(samples, space, Walk.of(graph, samples))
    found = search.run(limit, portion(progress, 0.6, 1))
    if not found:
        return []
    namer, named = Namer.of(samples.texts[: samples.compared]), []
    for one in found:
        members = _members(samples, one)
        name = namer.name(corpus.texts_at(samples.rows[members & (samples.status != HELD_OUT)]))
        if one.kind == "new":
            named.append((one, members, name))
        elif name.covers >= _LEAST_COVERED:
            named.append((replace(one, score=one.score * name.covers), members, name))
    named.sort(key=lambda one: (one[0].kind == "catch_all", -one[0].score))
    follow_ups, groups = FollowUps.of(samples, graph), []
    free = ~np.any([np.zeros(len(samples.rows), bool), *(members for _, members, _ in named)], 0)
    for one, members, name in named:
        following = np.zeros(len(free), bool)
        if one.kind == "new" or (one.kind == "first" and follow_ups.carried):
            following = follow_ups.after(one.cluster.inside & ~samples.fits, free)
        free &= ~following
        groups.append(_described(search, one, name, members, following))
    return groups


def _members(samples: Samples, found: Found) -> Bools:
    """Marks the samples that belong by their words. Those in a catch-all join unlabelled ones only from well inside."""
    inside = found.cluster.inside & ~samples.fits
    relabelled = inside & ((found.cluster.scores >= _SURE_TO_RELABEL) | (found.kind == "catch_all"))
    unlabelled = np.isin(samples.status, (NEW, HELD_OUT))
    return (unlabelled & inside[samples.wording]) | ((samples.status == CATCH_ALL) & relabelled[samples.wording])


def _described(search: Search, found: Found, name: Name, members: Bools, following: Bools) -> Group:
    samples, scores = search.samples, found.cluster.scores
    tested = samples.status == HELD_OUT
    own, later = np.flatnonzero(members & ~tested), np.flatnonzero(following & ~tested)
    wordings, counts = np.unique(samples.wording[own], return_counts=True)
    alike = search.space.scores(wordings, counts / counts.sum())
    typicality = np.where(scores >= _SURE, 1 + scores.clip(max=1) + alike / max(alike.max(), 1e-6), scores)
    own = own[np.lexsort((samples.wording[own], -typicality[samples.wording[own]]))]
    rows, sure = samples.rows[np.append(own, later)], int((scores[samples.wording[own]] >= _SURE).sum())
    distinct = np.sort(np.unique(samples.wording[own], return_index=True)[1])
    step = max(len(distinct) // (2 * _TYPICAL), 1)
    dialogues = samples.dialogues(found.cluster.inside)
    return Group(
        rows=rows,
        by_history=np.arange(len(rows)) >= len(own),
        sure=sure,
        typical=rows[distinct[::step][:_TYPICAL]],
        tests=samples.rows[(members | following) & tested],
        phrases=name.phrases,
        nearest=_nearest(samples, alike),
        kind=found.kind,
        score=found.score,
        similar=int(dialogues[CATCH_ALL:].sum()),
        expected=float(dialogues[NEW] * search.labelled_for_each),
    )


def _nearest(samples: Samples, alike: Floats) -> str | None:
    """Gives the intent that the labelled wordings most `alike` vote for, or None if none has anything in common."""
    labelled = np.flatnonzero((samples.labels.getnnz(1) > 0) & (alike > 0))
    voters = labelled[np.argsort(-alike[labelled], kind="stable")[:_VOTERS]]
    return samples.corpus.intents[(alike[voters] ** 2 @ samples.labels[voters]).argmax()] if len(voters) else None
