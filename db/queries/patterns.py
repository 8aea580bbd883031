"""Searches by regular expression and by sound. Arrow runs RE2, which is linear in the text, so no pattern hangs it."""

import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from operator import itemgetter

import numpy as np
from sqlalchemy import case, func, select

from db.data.datasets import Dataset
from db.queries.expressions import holds_text, unindexed
from db.queries.scans import FIRST, LAST, THREADS, in_ranges, listed, numbers, span
from db.schema.data import turns
from db.search.state import until_turns_change
from gisnn.errors import InputError
from gisnn.messages import Message
from gisnn.text.keys import Ints
from gisnn.text.searching import sound_pattern

MAX_PATTERN = 200
MAX_MATCHES = 200_000
_SECONDS = 5
_TOGETHER = 50_000  # characters
_BETWEEN = "\uffff"  # no character, so no pattern misses it


def matching_turns(dataset: Dataset, pattern: str) -> Ints:
    """Gives the ids of the turns in which the pattern is found, in any case."""
    if (count := len(pattern)) > MAX_PATTERN:
        raise InputError(
            "A regular expression may have {most} characters, not {count:,}.", most=MAX_PATTERN, count=count
        )
    if len(found := _search(dataset, pattern, typed=True)) > MAX_MATCHES:
        raise _too_wide()
    return found


def sounding_turns(dataset: Dataset, search: str) -> Ints:
    """Gives the ids of the turns that have the search in them, as it is written or as it sounds."""
    return _search(dataset, sound_pattern(search), typed=False)


def parted(texts: list[str], pattern: str) -> list[list[str]]:
    """Cuts each text into pieces, of which the second, the fourth and so on match the pattern in any case."""
    import pyarrow as pa
    import pyarrow.compute as pc

    plain = pa.array([text.replace(_BETWEEN, "?") for text in texts], pa.large_string())
    try:
        marked = pc.replace_substring_regex(plain, f"(?i){pattern}", f"{_BETWEEN}\\0{_BETWEEN}")
        return [text.split(_BETWEEN) for text in marked.to_pylist()]
    except (pa.ArrowInvalid, UnicodeDecodeError):  # `\Q` may lack its end, and `\C` may cut a character
        return [[text] for text in texts]


@partial(until_turns_change, mends=True)
def _search(dataset: Dataset, pattern: str, *, typed: bool) -> Ints:
    """Runs the search. A pattern that a user has `typed` ignores case, and its time is checked often."""
    import pyarrow as pa
    import pyarrow.compute as pc

    def search(ids: Ints, texts: pa.Array) -> Ints:
        if typed and time.monotonic() - began > _SECONDS:
            raise _too_wide()
        try:
            return ids[pc.match_substring_regex(texts, pattern, ignore_case=typed).to_numpy(False)]
        except pa.ArrowInvalid as error:
            raise InputError(
                "{error}. The syntax is RE2's: no look-around, and no back-references.", error=error
            ) from None

    text = case((holds_text(turns.c.text, _BETWEEN), func.replace(turns.c.text, _BETWEEN, "?")), else_=turns.c.text)
    query = select(listed(turns.c.id), func.aggregate_strings(text, _BETWEEN))
    query = query.where(turns.c.id.between(FIRST, LAST), unindexed(turns.c.dataset_id) == dataset.id)
    parts = []
    for listing, whole in filter(itemgetter(0), in_ranges(dataset, [(query, *span(dataset))])):
        ids, texts = numbers(listing), pc.split_pattern(pa.array([whole], pa.large_string()), _BETWEEN).values
        size = max(len(ids) * _TOGETHER // (len(whole) + 1), 1) if typed else len(ids)
        parts += [(ids[start : start + size], texts[start : start + size]) for start in range(0, len(ids), size)]
    began = time.monotonic()
    with ThreadPoolExecutor(THREADS) as pool:
        return np.concatenate([numbers(None), *pool.map(lambda part: search(*part), parts)])


def _too_wide() -> InputError:
    limits = Message("over {seconds} seconds, or matches over {most:,} turns", seconds=_SECONDS, most=MAX_MATCHES)
    return InputError("This regular expression takes {limits}. Make it narrower.", limits=limits)
