"""Works out what follows from the counts of (label, prediction) pairs."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from analysis.scores.intervals import f1_interval, wilson

Pairs = Mapping[tuple[str, str], int]


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float  # of the 95% interval
    high: float


@dataclass(frozen=True)
class Retrieval:
    """A Retrieval says how well one intent or slot is found. A score that has nothing behind it is None."""

    labelled: int
    predicted: int
    hits: int
    precision: Estimate | None
    recall: Estimate | None
    f1: Estimate | None

    @property
    def rank(self) -> tuple[float, int]:
        """Sorts the lowest F1 first, and last what is neither a label nor a prediction."""
        return self.f1.value if self.f1 else 2, -self.labelled

    def as_json(self) -> dict[str, float | None]:
        """Gives the scores without their intervals, and as `n` the number of labelled samples or spans."""
        scores = {"precision": self.precision, "recall": self.recall, "f1": self.f1}
        return {"n": self.labelled} | {name: one.value if one else None for name, one in scores.items()}


@dataclass(frozen=True)
class IntentScores(Retrieval):
    intent: str


def share(hits: int, trials: int) -> Estimate | None:
    return Estimate(hits / trials, *wilson(hits, trials)) if trials else None


def retrieval(labelled: int, predicted: int, hits: int) -> Retrieval:
    both = labelled + predicted
    f1 = Estimate(2 * hits / both, *f1_interval(hits, both - 2 * hits)) if both else None
    return Retrieval(labelled, predicted, hits, share(hits, predicted), share(hits, labelled), f1)


def intent_scores(pairs: Pairs, intents: list[str]) -> list[IntentScores]:
    """Scores each intent, the lowest F1 first, and last those that are neither a label nor a prediction."""
    labelled, predicted = Counter[str](), Counter[str]()
    for (label, guess), count in pairs.items():
        labelled[label] += count
        predicted[guess] += count
    found = {name: retrieval(labelled[name], predicted[name], pairs.get((name, name), 0)) for name in intents}
    return sorted((IntentScores(**vars(one), intent=name) for name, one in found.items()), key=lambda one: one.rank)


def most_confused(pairs: Pairs, most: int) -> list[str]:
    """Gives the `most` intents of the commonest errors, ordered so that confused ones sit together."""
    from scipy.cluster.hierarchy import leaves_list, linkage  # slow to import, and the commands do without it
    from scipy.spatial.distance import squareform

    ranked = sorted(pairs, key=lambda pair: (pair[0] == pair[1], -pairs[pair], pair))
    names = list(dict.fromkeys(name for pair in ranked for name in pair))[:most]
    if len(names) < 3:
        return sorted(names)
    counts = np.array([[pairs.get((label, guess), 0) for guess in names] for label in names], float)
    rates = counts / np.maximum(counts.sum(1, keepdims=True), 1)
    distances = squareform(2 - rates - rates.T, checks=False)
    return [names[at] for at in leaves_list(linkage(distances, "average", optimal_ordering=True))]
