"""Measures how far annotators agree, beyond chance. 1 is perfect, 0 is chance, and None is undefined."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from itertools import combinations


@dataclass(frozen=True)
class Pair:
    first: str
    second: str
    samples: int  # that both labelled
    same: float  # the share of those on which they agree
    kappa: float | None  # Cohen's


@dataclass(frozen=True)
class Agreement:
    samples: int  # with two labels or more
    alpha: float | None  # Krippendorff's, for nominal data
    pairs: list[Pair]


def agreement(opinions: Iterable[tuple[Hashable, str, Hashable]]) -> Agreement:
    """Takes (sample, annotator, intent), at most one for each sample and annotator. Any may be missing."""
    by_sample: dict[Hashable, dict[str, Hashable]] = defaultdict(dict)
    for sample, annotator, intent in opinions:
        by_sample[sample][annotator] = intent
    shared = [given for given in by_sample.values() if len(given) > 1]
    by_pair = defaultdict(list)
    for given in shared:
        for first, second in combinations(sorted(given), 2):
            by_pair[first, second].append((given[first], given[second]))
    pairs = [_pair(*names, both) for names, both in sorted(by_pair.items())]
    return Agreement(len(shared), _alpha([Counter(given.values()) for given in shared]), pairs)


def _pair(first: str, second: str, both: list[tuple[Hashable, Hashable]]) -> Pair:
    same = sum(one == other for one, other in both) / len(both)
    ones, others = map(Counter, zip(*both, strict=True))
    chance = sum(count * others[intent] for intent, count in ones.items()) / len(both) ** 2
    return Pair(first, second, len(both), same, (same - chance) / (1 - chance) if chance < 1 else None)


def _alpha(samples: list[Counter]) -> float | None:
    def differing(counts: Counter) -> float:
        """Counts the pairs of labels that differ, over one less than the number of labels."""
        return (counts.total() ** 2 - sum(count**2 for count in counts.values())) / (counts.total() - 1)

    pooled: Counter = Counter()
    for counts in samples:
        pooled.update(counts)
    return 1 - sum(map(differing, samples)) / differing(pooled) if len(pooled) > 1 else None
