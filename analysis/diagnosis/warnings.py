"""Finds what about a dataset's labels and splits would mislead a model or its scores."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from math import erfc, sqrt

from scipy.special import chdtrc

RARE_BELOW = 20
"""An intent with fewer training samples than this is rare."""

IMBALANCE = 10
_LEVEL = 0.001  # strict, for the turns of one dialogue are not independent
_LEAST_MOVED = 0.08
_LENGTH_RATIO = 1.25
_ENOUGH = 100


@dataclass(frozen=True)
class Concerns:
    """A field that is empty or None gives no cause for concern."""

    sizes: dict[str, Counter[str]]  # labelled samples by split and intent
    ranked: list[str]  # the intents, the commonest in training first
    rare: list[str]  # the rarest first
    imbalance: tuple[str, str] | None  # the commonest intent, and the rarest of those not `rare`
    moved: list[tuple[str, float, float]]  # intents with their shares of training and of test, where those differ
    lengths: tuple[float, float] | None  # mean characters in training and in test
    unlike: tuple[float, float] | None  # the shares of training and of test that are unlike all other training


def concerns(rows: Iterable[tuple[str, str, int, int, int, int]], intents: list[str]) -> Concerns:
    """Checks the counts in `rows`, which are from `db.queries.counts.by_split`."""
    sizes = {split: Counter[str]() for split in ("train", "val", "test")}
    characters, analysed, unlike = Counter[str](), Counter[str](), Counter[str]()
    for split, label, size, *sums in rows:
        sizes[split][label] = size
        for total, more in zip((characters, analysed, unlike), sums, strict=True):
            total[split] += more
    train, test = sizes["train"], sizes["test"]
    ranked = sorted(intents, key=train.__getitem__)
    usual = [name for name in ranked if train[name] >= RARE_BELOW]
    comparable = min(train.total(), test.total()) >= _ENOUGH
    lengths = (characters["train"] / train.total(), characters["test"] / test.total()) if comparable else (1, 1)
    return Concerns(
        sizes=sizes,
        ranked=ranked[::-1],
        rare=[name for name in ranked if train[name] < RARE_BELOW],
        imbalance=(usual[-1], usual[0]) if usual and train[usual[-1]] >= IMBALANCE * train[usual[0]] else None,
        moved=_moved(train, test) if comparable else [],
        lengths=lengths if max(lengths) > _LENGTH_RATIO * min(lengths) else None,
        unlike=_less_familiar(unlike, analysed),
    )


def _moved(train: Counter[str], test: Counter[str]) -> list[tuple[str, float, float]]:
    """Gives the shares if they differ by a chi-squared test, and enough of the test split would have to change."""
    one, other, names = train.total(), test.total(), sorted(train | test)
    shares = [(name, train[name] / one, test[name] / other) for name in names]
    statistic = sum(one * other * (a - b) ** 2 / (train[name] + test[name]) for name, a, b in shares)
    if sum(abs(a - b) for _, a, b in shares) / 2 < _LEAST_MOVED or chdtrc(len(names) - 1, statistic) > _LEVEL:
        return []
    return sorted(shares, key=lambda share: -abs(share[1] - share[2]))


def _less_familiar(unlike: Counter[str], analysed: Counter[str]) -> tuple[float, float] | None:
    if min(analysed["train"], analysed["test"]) < _ENOUGH:
        return None
    train, test = (unlike[split] / analysed[split] for split in ("train", "test"))
    error = sqrt(train * (1 - train) / analysed["train"] + test * (1 - test) / analysed["test"]) + 1e-9
    return (train, test) if test - train >= _LEAST_MOVED and erfc((test - train) / error / sqrt(2)) < _LEVEL else None
