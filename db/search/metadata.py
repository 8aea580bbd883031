"""Reads the values of a metadata key, and finds the samples that have some of them.

Parsing every turn's JSON takes a third of a second at a million turns. So a key is read once and kept in memory, and
a query is told only which turns to take.
"""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import ColumnElement, Select, Table, and_, func, select, true

from db.data.datasets import Dataset
from db.queries.expressions import among, json_value, may_have_key, unindexed
from db.queries.scans import FIRST, LAST, in_ranges, listed, numbers, span
from db.schema.data import dialogues, turns
from db.search.state import until_turns_change
from gisnn.data.metadata import DAY_CHARACTERS, NUMBER, bound_of, day_of
from gisnn.dialogue import ORIGINAL
from gisnn.formats.times import DAY
from gisnn.text.keys import Bools, Ints

if TYPE_CHECKING:
    import pyarrow as pa

ABSENT = -1
"""This is the code of a sample that has no value for the key."""

_OF_A_TIME = re.compile(r"time|date|(^|_)(at|ts)$|时间|日期", re.IGNORECASE)
_UNIX_DAY = date(1970, 1, 1).toordinal()


@dataclass(frozen=True)
class Holders:
    """Holders are the turns, or the dialogues, that have a key."""

    ids: Ints
    codes: Ints  # the place of each one's value among the key's

    def codes_of(self, ids: Ints) -> Ints:
        if not len(self.ids):
            return np.full(len(ids), ABSENT)
        by_id = np.full(max(self.ids.max(), ids.max(initial=0)) + 1, ABSENT, np.int32)
        by_id[self.ids] = self.codes
        return by_id[ids]


@dataclass(frozen=True)
class KeyValues:
    """KeyValues are the plain values of one key, written as `gisnn.data.metadata.value_text` has them."""

    key: str
    texts: "pa.Array"  # each value once
    turns: Holders  # only the user's
    dialogues: Holders

    def codes_of(self, turn_ids: Ints, dialogue_ids: Ints) -> Ints:
        """Gives the place among `texts` of each sample's value, which is its turn's or else its dialogue's."""
        own = self.turns.codes_of(turn_ids)
        return np.where(own == ABSENT, self.dialogues.codes_of(dialogue_ids), own)

    @cached_property
    def blank(self) -> Bools:
        import pyarrow.compute as pc

        return pc.or_(pc.utf8_is_space(self.texts), pc.equal(self.texts, "")).to_numpy(False)

    @cached_property
    def numbers(self) -> NDArray[np.float64]:
        """Gives each value as a number, or NaN. A table's cells are text, so `"7"` counts."""
        import pyarrow.compute as pc

        fits = pc.match_substring_regex(self.texts, f"^{NUMBER}$")
        return pc.cast(pc.if_else(fits, self.texts, None), "float64").to_numpy(False)

    @cached_property
    def days(self) -> NDArray[np.float64]:
        """Gives the ordinal of each value's day, or NaN. Under a key like `time`, a Unix time counts, in UTC."""
        import pyarrow.compute as pc

        starts = pc.utf8_slice_codeunits(self.texts, 0, DAY_CHARACTERS).dictionary_encode()
        likely = pc.match_substring_regex(starts.dictionary, r"^\d{4}[-/年]\d\d?[-/月]")
        found = map(day_of, starts.dictionary.filter(likely).to_pylist())
        days = np.full(len(likely), np.nan)
        days[likely.to_numpy(False)] = [day.toordinal() if day else np.nan for day in found]
        days = days[starts.indices.to_numpy()]
        if _OF_A_TIME.search(self.key) and np.isnan(days).any():
            seconds = np.where(self.numbers >= 1e12, self.numbers / 1000, self.numbers)
            days = np.where((seconds >= 1e9) & (seconds < 1e10), np.floor(seconds / DAY) + _UNIX_DAY, days)
        return days

    def within(self, low: str, high: str) -> Bools:
        """Says of each value whether it lies in the range. The ends decide whether days or numbers are compared."""
        ends = bound_of(low), bound_of(high)
        scale = self.days if any(isinstance(end, date) for end in ends) else self.numbers
        least, most = (end.toordinal() if isinstance(end, date) else end for end in ends)
        return (scale >= (-np.inf if least is None else least)) & (scale <= (np.inf if most is None else most))


def values_of(dataset: Dataset, key: str) -> KeyValues:
    """Reads a key's values. No label changes them, and a mend only those of the key that keeps the text before it."""
    return _read(dataset, key) if key == ORIGINAL else _kept(dataset, key)


def has_metadata(
    dataset: Dataset, values: Sequence[tuple[str, ...]], ranges: Sequence[tuple[str, ...]], missing: Sequence[str]
) -> ColumnElement[bool]:
    """Is true of a sample that, for every key named, has one of its values, lies in one of its ranges, or lacks it.

    A value comes as (key, text), and a range as (key, low, high).
    """
    import pyarrow as pa
    import pyarrow.compute as pc

    tests = []
    for key in dict.fromkeys([*(one[0] for one in (*values, *ranges)), *missing]):
        found = values_of(dataset, key)
        texts = pa.array([text for own, text in values if own == key], found.texts.type)
        wanted = pc.is_in(found.texts, texts).to_numpy(False)
        for _key, low, high in (one for one in ranges if one[0] == key):
            wanted = wanted | found.within(low, high)
        tests.append(~_has(found, ~wanted & ~found.blank) if key in missing else _has(found, wanted))
    return and_(true(), *tests)


def _has(found: KeyValues, wanted: Bools) -> ColumnElement[bool]:
    own, shared = found.turns, found.dialogues
    by_turn = among(unindexed(turns.c.id), own.ids[wanted[own.codes]])
    if not len(inherited := shared.ids[wanted[shared.codes]]):
        return by_turn
    return by_turn | (among(unindexed(turns.c.dialogue_id), inherited) & ~among(unindexed(turns.c.id), own.ids))


def _read(dataset: Dataset, key: str) -> KeyValues:

    def holders(table: Table) -> Select:
        query = select(listed(table.c.id), func.aggregate_strings(json_value(table.c.meta, key), "\n"))
        own = table.c.id.between(FIRST, LAST), unindexed(table.c.dataset_id) == dataset.id
        return query.where(*own, may_have_key(table.c.meta, key))

    of_turns = in_ranges(dataset, [(holders(turns).where(turns.c.speaker == "user"), *span(dataset))])
    of_dialogues = in_ranges(dataset, [(holders(dialogues), *dialogue_span(dataset))])
    ids = [numbers(",".join(row[0] for row in rows if row[0])) for rows in (of_turns, of_dialogues)]
    written = _lines([row[1] for row in (*of_turns, *of_dialogues) if row[0]]).dictionary_encode()
    texts, places = _texts(written.dictionary)
    codes = places[written.indices.to_numpy()]
    parts = zip(ids, np.split(codes, [len(ids[0])]), strict=True)
    own, shared = (Holders(ids[codes != ABSENT], codes[codes != ABSENT]) for ids, codes in parts)
    return KeyValues(key, texts, own, shared)


_kept = until_turns_change(_read, most=12)


def dialogue_span(dataset: Dataset) -> tuple[int, int]:
    """Gives a range of ids that holds all the dataset's dialogues."""
    first = select(turns.c.dialogue_id).where(turns.c.id == span(dataset)[0]).scalar_subquery()
    low, high = dataset.store.rows(select(first, select(func.max(dialogues.c.id)).scalar_subquery()))[0]
    return low or 1, high or 0


def _lines(wholes: list[str]) -> "pa.Array":
    import pyarrow as pa
    import pyarrow.compute as pc

    return pc.split_pattern(pa.array(wholes, pa.large_string()), "\n").flatten()


def _texts(written: "pa.Array") -> tuple["pa.Array", Ints]:
    """Reads what `json_value` gives. Gives the distinct texts, and each item's place among them if it has one."""
    import pyarrow as pa
    import pyarrow.compute as pc

    def within(values: pa.Array, before: str, after: str) -> pa.Array:
        return pc.binary_slice(values.view(pa.large_binary()), len(before), -len(after)).view(values.type)

    values = within(written, "[", ",null]")
    quoted, escaped = pc.starts_with(values, '"'), pc.match_substring(values, "\\")
    if quoted.true_count == len(values) and not escaped.true_count:  # which spares hashing a million times again
        return within(values, '"', '"'), np.arange(len(values))
    unescaped = pa.array([str(json.loads(one)) for one in values.filter(escaped).to_pylist()], values.type)
    texts = pc.replace_with_mask(pc.if_else(quoted, within(values, '"', '"'), values), escaped, unescaped)
    # The number 7 and the text "7" become one value, and a null, a list or an object none.
    distinct = pc.if_else(pc.match_substring_regex(values, "^[[{n]"), None, texts).dictionary_encode()
    return distinct.dictionary, distinct.indices.fill_null(ABSENT).to_numpy()
