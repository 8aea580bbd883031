"""Searches for clusters of each kind, and keeps those that are more than chance."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np
from scipy import sparse
from scipy.special import rel_entr

from analysis.discovery.cores import LEAST_NOVELTY, Walk
from analysis.discovery.growing import Cluster, Grower
from analysis.discovery.samples import CATCH_ALL, HELD_OUT, KNOWN, NEW, Samples
from analysis.discovery.space import Space
from gisnn.messages import Message
from gisnn.progress import Progress, portion
from gisnn.text.keys import Floats

Kind = Literal["new", "first", "catch_all"]
"""A cluster is unlike the labelled samples; or common, where they are too few to tell; or labelled as a catch-all."""

_LEAST_DIALOGUES = 5
_MARGIN = 3.0  # the first cluster's surprise must pass the log of the number of wordings by this much
_EASING = 1.5  # the k-th needs this times log k less, as in the Benjamini-Hochberg procedure
_COST = 2.0  # a large cluster ends where labelled samples are half as common as usual, so half are new there
_LEAST_SCORE, _LEAST_PLAIN_SCORE = 0.1, 0.35  # with labelled samples to end a cluster, and without
_LEAST_TIGHTNESS = 0.35
_MOST_SIMILAR, _MOST_TYPICAL = 0.35, 0.02  # of the labelled dialogues that are to be expected
_MOST_OF_AN_INTENT = 0.4
_UNCOVERED = 0.5  # labels are too few to tell what is new, if more than this share of the unlabelled is far from them
_LEAST_TO_JOIN, _LEAST_TO_JOIN_PLAIN = 0.25, 0.5
_MOST_IN_CATCH_ALL, _SPARE = 10, 10


@dataclass(frozen=True)
class Found:
    """Found is a cluster with its kind, and the score that ranks it among those of that kind."""

    kind: Kind
    cluster: Cluster
    score: float


@dataclass(frozen=True)
class Search:
    """A Search looks among the unlabelled samples first, and then in the catch-all."""

    samples: Samples
    space: Space
    walk: Walk

    def run(self, limit: int, progress: Progress) -> list[Found]:
        """Gives at most `limit` clusters: those of unlabelled samples, then those in a catch-all, the best first."""
        found = self._among_unlabelled(limit, portion(progress, 0, 0.7))[:limit]
        room = min(limit - len(found), _MOST_IN_CATCH_ALL)
        return found + self._in_catch_all(found, room, portion(progress, 0.7, 1))[:room]

    @cached_property
    def labelled_for_each(self) -> float:
        """Gives the number of labelled samples for each unlabelled one."""
        uses = self.samples.uses
        return float(uses[:, CATCH_ALL:].sum() / max(uses[:, NEW].sum(), 1))

    def _among_unlabelled(self, room: int, progress: Progress) -> list[Found]:
        new, caught, known = self.samples.weights.T
        if not (new * ~self.samples.fits).any():
            return []
        novelty = self.walk.novelty(new, caught + known)
        cost = _COST * new.sum() / (caught.sum() + known.sum() or 1)
        if np.average(novelty >= LEAST_NOVELTY, weights=new) > _UNCOVERED:
            grower = Grower(self.space, self.walk, new, cost * known, novelty, _LEAST_PLAIN_SCORE)
            clusters = [one for one in self._grown(grower, room, progress) if self._lacks_labels(one)]
            return self._joined("first", clusters, new, lambda one: self._size(one, NEW))
        grower = Grower(self.space, self.walk, new, cost * (caught + known), novelty, _LEAST_SCORE)
        clusters = [one for one in self._grown(grower, room, progress) if self._lacks_labels(one)]
        joined = self._joined("new", clusters, new, self._surprise)
        found = [one for one in joined if not self._holds_an_intent(one.cluster)]  # though none of its parts did
        least = np.log(np.count_nonzero(new)) + _MARGIN - _EASING * np.log1p(np.arange(len(found)))
        return found[: np.flatnonzero([one.score for one in found] >= least).max(initial=-1) + 1]

    def _in_catch_all(self, found: list[Found], room: int, progress: Progress) -> list[Found]:
        _, caught, known = self.samples.weights.T
        free = ~np.any([np.zeros(len(caught), bool), *(one.cluster.inside for one in found)], 0)
        if room < 1 or not (caught * free).any():
            return []
        novelty = self.walk.novelty(caught, known)
        grower = Grower(self.space, self.walk, caught * free, _COST * known, novelty, _LEAST_PLAIN_SCORE)
        clusters = [replace(one, inside=one.inside & free) for one in self._grown(grower, room, progress)]
        return self._joined("catch_all", clusters, caught, lambda one: self._size(one, CATCH_ALL))

    def _grown(self, grower: Grower, room: int, progress: Progress) -> list[Cluster]:
        cores = self.walk.cores(grower.sought * ~self.samples.fits, grower.novelty)
        return grower.grow(cores, room + _SPARE, lambda share: progress(share, Message("Forming groups")))

    def _joined(
        self, kind: Kind, clusters: list[Cluster], weights: Floats, score: Callable[[Cluster], float]
    ) -> list[Found]:
        """Joins clusters that are closer than the known intents are to one another, and puts the best first."""
        least = max(self._closeness_of_intents, _LEAST_TO_JOIN if kind == "new" else _LEAST_TO_JOIN_PLAIN)
        parts = _best([Found(kind, one, score(one)) for one in clusters])
        if not parts:
            return []
        products = self.space.products(sparse.csr_matrix([one.cluster.inside * weights for one in parts]))
        found, made_of = parts[:1], np.eye(1, len(parts))
        for at, part in enumerate(parts[1:], 1):
            lengths = np.sqrt((made_of @ products * made_of).sum(1) * products[at, at])
            alike = made_of @ products[at] / lengths.clip(min=1e-9)
            if alike[best := int(alike.argmax())] >= least:
                both = found[best].cluster.joined(part.cluster)
                if (gained := score(both)) > found[best].score:
                    found[best], made_of[best, at] = Found(kind, both, gained), 1
                    continue
            found.append(part)
            made_of = np.vstack([made_of, np.eye(1, len(parts), at)])
        return _best(found)

    @cached_property
    def _closeness_of_intents(self) -> float:
        """Gives a cosine that few known intents pass with their nearest other: high for fine intents, low for broad."""
        labels = self.samples.labels.T.tocsr()
        sizes = np.asarray(labels.sum(1)).ravel()
        if np.count_nonzero(sizes) < 2:
            return 0
        products = self.space.products(labels.multiply(self.samples.weights.sum(1)).tocsr())
        lengths = np.sqrt(products.diagonal()).clip(min=1e-9)
        nearest = (products / np.outer(lengths, lengths) - np.eye(len(sizes))).max(1)
        return float(np.quantile(nearest, 0.85, weights=sizes, method="inverted_cdf"))

    def _size(self, cluster: Cluster, status: int) -> float:
        """Gives a cluster's dialogues, lessened if it is loose, or 0 if it is too small or too loose to offer."""
        dialogues = self.samples.dialogues(cluster.inside & ~self.samples.fits)[status]
        offered = dialogues >= _LEAST_DIALOGUES and cluster.tightness >= _LEAST_TIGHTNESS
        return float(dialogues * cluster.tightness**2) if offered else 0

    def _surprise(self, cluster: Cluster) -> float:
        """Gives the log likelihood ratio against so many of its dialogues being unlabelled by chance.

        It is that of the best inner part, so a loose edge costs nothing.
        """
        samples, share = self.samples, 1 / (1 + self.labelled_for_each)
        own = np.flatnonzero(cluster.inside[samples.wording] & (samples.status != HELD_OUT))
        own = own[np.lexsort((samples.wording[own], -cluster.scores[samples.wording[own]]))]
        first = np.unique(samples.dialogue[own] * 2 + (samples.status[own] == NEW), return_index=True)[1]
        own = own[np.sort(first)]
        ends = np.diff(samples.wording[own], append=-1) != 0
        new, total = np.cumsum(samples.status[own] == NEW)[ends], np.flatnonzero(ends) + 1
        surprise = rel_entr(new, share * total) + rel_entr(total - new, (1 - share) * total)
        return float(surprise[(new >= _LEAST_DIALOGUES) & (new > share * total)].max(initial=0))

    def _lacks_labels(self, cluster: Cluster) -> bool:
        """Is false where known intents are common or typical in a cluster, or where it holds much of one that grew."""
        samples = self.samples
        members = cluster.inside & (samples.uses[:, NEW] > 0)
        if not (members & ~samples.fits).any():
            return False
        middle = np.quantile(cluster.scores[members], 0.5, weights=samples.uses[members, NEW], method="inverted_cdf")
        whole, inner = samples.dialogues(cluster.inside), samples.dialogues(cluster.inside & (cluster.scores >= middle))
        expected = whole[NEW] * self.labelled_for_each
        typical = inner[KNOWN] >= max(_LEAST_DIALOGUES, _MOST_TYPICAL * expected)
        return whole[KNOWN] <= _MOST_SIMILAR * expected and not typical and not self._holds_an_intent(cluster)

    def _holds_an_intent(self, cluster: Cluster) -> bool:
        said, labels = self.samples.uses[:, KNOWN], self.samples.labels
        held, every = (said * cluster.inside) @ labels, said @ labels  # [intents]
        return bool((held >= np.maximum(_LEAST_DIALOGUES, _MOST_OF_AN_INTENT * every)).any())


def _best(found: list[Found]) -> list[Found]:
    return sorted((one for one in found if one.score > 0), key=lambda one: -one.score)
