"""Sorts a metadata key's values into groups, and counts a run's errors in each."""

from calendar import monthrange
from dataclasses import dataclass, replace
from datetime import date, timedelta
from typing import Any, Literal

import numpy as np

from db.data.datasets import Dataset
from db.models.runs import Run
from db.queries import kinds
from db.queries.counts import ErrorCount
from db.queries.filtering import Filter, conditions
from db.queries.scans import columns, remembered
from db.schema.data import turns
from db.search.metadata import ABSENT, KeyValues, values_of
from db.search.state import until_turns_change
from gisnn.data.metadata import number_text
from gisnn.text.keys import Ints

Scale = Literal["values", "numbers", "days"]
Period = Literal["day", "week", "month"]
PERIODS: tuple[Period, ...] = ("day", "week", "month")
MAX_OFFERED = 300
MAX_GROUPS = 100
_FEW = 30  # So few numbers are names, as versions are, and a month of days is shown by day.
_RANGES = 10
_LONGEST_OFFERED = 200
_LAST_DAY = date.max.toordinal()
_MOSTLY = 0.9  # the share of rows that must have days or numbers; the others may say "unknown"


@dataclass(frozen=True)
class Offer:
    """An Offer is what a control needs to know of a key."""

    scale: Scale
    commonest: tuple[str, ...]
    distinct: int
    ends: tuple[Any, ...]  # the least and the greatest day or number


@dataclass(frozen=True)
class Group:
    filter: Filter  # the one value or range that it is, or the lack of any
    counted: ErrorCount


@dataclass(frozen=True)
class Grouping:
    groups: tuple[Group, ...]
    others: ErrorCount  # the samples of the groups that are left out
    other_groups: int
    period: Period | None  # None unless the values are days

    @property
    def whole(self) -> ErrorCount:
        return sum((group.counted for group in self.groups), self.others)


@until_turns_change
def offer_of(dataset: Dataset, key: str) -> Offer:
    found = values_of(dataset, key)
    sizes = np.bincount(np.concatenate([found.turns.codes, found.dialogues.codes]), minlength=len(found.texts))
    sizes[found.blank] = 0
    top = np.argpartition(-sizes, min(MAX_OFFERED, len(sizes) - 1))[:MAX_OFFERED] if len(sizes) else sizes
    top = top[sizes[top] > 0]
    ranked = sorted(zip(-sizes[top], found.texts.take(top).to_pylist(), strict=True))
    listed = tuple(text for _size, text in ranked if len(text) <= _LONGEST_OFFERED)
    offer = Offer("values", listed, int(np.count_nonzero(sizes)), ())
    if sizes[~np.isnan(found.days)].sum() > _MOSTLY * sizes.sum():
        ends = np.nanmin(found.days), np.nanmax(found.days)
        return replace(offer, scale="days", ends=tuple(date.fromordinal(int(end)) for end in ends))
    if offer.distinct > _FEW and sizes[np.isfinite(found.numbers)].sum() > _MOSTLY * sizes.sum():
        finite = found.numbers[np.isfinite(found.numbers)]
        return replace(offer, scale="numbers", ends=(float(finite.min()), float(finite.max())))
    return offer


@remembered
def grouping(
    dataset: Dataset, run: Run, scope: Filter, key: str, period: Period | None = None, *, most: int | None = MAX_GROUPS
) -> Grouping:
    """Counts the scope's scored samples by the key: days by period, many numbers by range, and the rest by value.

    Every sample is in one group. Without a `period`, days take the shortest that gives few enough groups. Where there
    are over `most` groups, it gives the latest days or the commonest values.
    """
    found, scale = values_of(dataset, key), offer_of(dataset, key).scale
    turn_ids, dialogue_ids, wrong = _outcomes(dataset, run, replace(scope, scored=True))
    codes = found.codes_of(turn_ids, dialogue_ids)
    codes[np.append(found.blank, True)[codes]] = ABSENT
    measure = np.full(len(codes), np.nan)
    if scale != "values":
        measure = np.append(found.days if scale == "days" else found.numbers, np.nan)[codes]
    ranged = np.isfinite(measure)
    if scale == "days":
        period = period or _period_for(measure[ranged])
        places, ends = _periods(measure[ranged].astype(np.int64), period)
    else:
        places, ends = _number_ranges(measure[ranged])
    groups = [
        Group(Filter(meta_range=(key, *pair)), counted)
        for pair, counted in zip(ends, _counted(places, wrong[ranged], len(ends)), strict=True)
        if counted.samples
    ][-(most or 0) :]
    named = ~ranged & (codes != ABSENT)
    by_value, distinct = _by_value(found, codes[named], wrong[named], most and most - len(groups))
    left = len(np.flatnonzero(np.bincount(places))) + distinct - len(groups := groups + by_value)
    if (lacking := wrong[codes == ABSENT]).size:
        groups.append(Group(Filter(meta_missing=(key,)), ErrorCount(len(lacking), int(lacking.sum()))))
    shown = sum((group.counted for group in groups), ErrorCount())
    others = ErrorCount(len(wrong) - shown.samples, int(wrong.sum()) - shown.wrong)
    return Grouping(tuple(groups), others, left, period if scale == "days" else None)


@remembered
def _outcomes(dataset: Dataset, run: Run, scope: Filter) -> Ints:
    """Gives the samples' turn ids, dialogue ids and errors, which serve every key."""
    values = [turns.c.id * 2 + kinds.wrong.cast(turns.c.id.type), turns.c.dialogue_id]
    both, dialogue_ids = columns(dataset, run, values, *conditions(dataset, scope))
    return np.array([both // 2, dialogue_ids, both % 2], np.int32)


def _counted(places: Ints, wrong: Ints, size: int) -> list[ErrorCount]:
    sizes, errors = np.bincount(places, minlength=size), np.bincount(places[wrong > 0], minlength=size)
    return list(map(ErrorCount, sizes.tolist(), errors.tolist()))


def _by_value(found: KeyValues, codes: Ints, wrong: Ints, most: int | None) -> tuple[list[Group], int]:
    """Gives the groups of the `most` commonest values, and the number of all the values."""
    sizes = np.bincount(codes)
    used = np.flatnonzero(sizes)
    top = used[np.argsort(-sizes[used], kind="stable")[:most]]
    errors = np.bincount(codes[wrong > 0], minlength=len(sizes))
    rows = sorted(zip((-sizes[top]).tolist(), found.texts.take(top).to_pylist(), errors[top].tolist(), strict=True))
    return [Group(Filter(meta=(found.key, text)), ErrorCount(-size, bad)) for size, text, bad in rows], len(used)


def _period_for(days: np.ndarray) -> Period:
    length = np.ptp(days) if len(days) else 0
    return "day" if length <= _FEW else "week" if length <= 7 * _FEW else "month"


def _periods(days: Ints, period: Period) -> tuple[Ints, list[tuple[str, str]]]:
    """Gives each day's place among the periods, and their first and last days. A week begins on Monday."""

    def ends(day: date) -> tuple[str, str]:
        first, length = day, 1
        if period == "week":
            first, length = day - timedelta(day.weekday()), 7
        elif period == "month":
            first, length = day.replace(day=1), monthrange(day.year, day.month)[1]
        return first.isoformat(), date.fromordinal(min(first.toordinal() + length - 1, _LAST_DAY)).isoformat()

    own = {day: ends(date.fromordinal(day)) for day in np.flatnonzero(np.bincount(days)).tolist()}
    place = {pair: at for at, pair in enumerate(dict.fromkeys(own.values()))}
    by_day = np.zeros(days.max(initial=0) + 1, np.int64)
    by_day[list(own)] = [place[pair] for pair in own.values()]
    return by_day[days], list(place)


def _number_ranges(values: np.ndarray) -> tuple[Ints, list[tuple[str, str]]]:
    """Cuts numbers into ranges of about equal size. Gives each one's place, and each range's least and greatest."""
    if not len(ordered := np.sort(values)):
        return np.zeros(0, np.int64), []
    lows = np.unique(ordered[np.arange(_RANGES) * len(ordered) // _RANGES])
    highs = ordered[np.append(np.searchsorted(ordered, lows[1:]), len(ordered)) - 1]
    ends = [(number_text(low), number_text(high)) for low, high in zip(lows.tolist(), highs.tolist(), strict=True)]
    return np.searchsorted(lows, values, "right") - 1, ends
