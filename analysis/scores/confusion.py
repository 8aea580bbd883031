"""Works out what follows from the counts of (label, prediction) pairs."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.cluster.hierarchy import leaves_list, linkage
from scipy.spatial.distance import squareform

from analysis.scores.intervals import f1_interval, wilson

Pairs = Mapping[tuple[str, str], int]


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float  # of the 95% interval
    high: float


@dataclass(frozen=True)
class IntentScores:
    """A score that has no samples behind it is None."""

    intent: str
    labelled: int
    predicted: int
    hits: int
    precision: Estimate | None
    recall: Estimate | None
    f1: Estimate | None


def share(hits: int, trials: int) -> Estimate | None:
    return Estimate(hits / trials, *wilson(hits, trials)) if trials else None


def intent_scores(pairs: Pairs, intents: list[str]) -> list[IntentScores]:
    """Scores each intent, the lowest F1 first, and last those that are neither a label nor a prediction."""
    labelled, predicted = Counter[str](), Counter[str]()
    for (label, guess), count in pairs.items():
        labelled[label] += count
        predicted[guess] += count
    scores = []
    for name in intents:
        hits, both = pairs.get((name, name), 0), labelled[name] + predicted[name]
        f1 = Estimate(2 * hits / both, *f1_interval(hits, both - 2 * hits)) if both else None
        shares = share(hits, predicted[name]), share(hits, labelled[name])
        scores.append(IntentScores(name, labelled[name], predicted[name], hits, *shares, f1))
    return sorted(scores, key=lambda one: (one.f1.value if one.f1 else 2, -one.labelled))


def most_confused(pairs: Pairs, most: int) -> list[str]:
    """Gives the `most` intents of the commonest errors, ordered so that confused ones sit together."""
    ranked = sorted(pairs, key=lambda pair: (pair[0] == pair[1], -pairs[pair], pair))
    names = list(dict.fromkeys(name for pair in ranked for name in pair))[:most]
    if len(names) < 3:
        return sorted(names)
    counts = np.array([[pairs.get((label, guess), 0) for guess in names] for label in names], float)
    rates = counts / np.maximum(counts.sum(1, keepdims=True), 1)
    distances = squareform(2 - rates - rates.T, checks=False)
    return [names[at] for at in leaves_list(linkage(distances, "average", optimal_ordering=True))]
