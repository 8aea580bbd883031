"""Searches by regular expression. Arrow runs RE2, whose time is linear in the text, so no pattern can hang it."""

import time
from concurrent.futures import ThreadPoolExecutor
from operator import itemgetter
from threading import Condition

from cachetools import LRUCache, cached
from sqlalchemy import case, func, select

from db.data.datasets import Dataset
from db.queries.expressions import holds_text, unindexed
from db.queries.scans import FIRST, LAST, THREADS, in_ranges, listed, numbers, span
from db.schema.data import turns
from db.schema.runs import edits
from db.schema.workspace import workspace
from gisnn.errors import InputError
from gisnn.messages import Message
from gisnn.text.keys import Ints

MAX_PATTERN = 200
MAX_MATCHES = 200_000
_SECONDS = 5
_TOGETHER = 50_000  # characters
_BETWEEN = "\uffff"  # no character, so no pattern misses it


def matching_turns(dataset: Dataset, pattern: str) -> list[int]:
    """Gives the ids of the turns in which the pattern is found, in any case."""
    if (count := len(pattern)) > MAX_PATTERN:
        raise InputError(
            "A regular expression may have {most} characters, not {count:,}.", most=MAX_PATTERN, count=count
        )
    last_edit = select(func.max(edits.c.id)).filter_by(dataset_id=dataset.id).scalar_subquery()
    state = dataset.store.rows(select(workspace.c.edition, last_edit))[0]
    return _search(dataset, pattern, tuple(state), *span(dataset))


@cached(LRUCache(8), lambda dataset, *asked: (dataset.store.backend.title, dataset.id, *asked), condition=Condition())
def _search(dataset: Dataset, pattern: str, state: tuple, first: int, last: int) -> list[int]:
    """Runs the search. Its result outlasts changes of labels, and holds until a turn is added, changed or deleted."""
    import pyarrow as pa
    import pyarrow.compute as pc

    def search(ids: Ints, texts: pa.Array) -> list[int]:
        if time.monotonic() - began > _SECONDS:
            raise _too_wide()
        try:
            return ids[pc.match_substring_regex(texts, pattern, ignore_case=True).to_numpy(False)].tolist()
        except pa.ArrowInvalid as error:
            raise InputError(
                "{error}. The syntax is RE2's: no look-around, and no back-references.", error=error
            ) from None

    text = case((holds_text(turns.c.text, _BETWEEN), func.replace(turns.c.text, _BETWEEN, "?")), else_=turns.c.text)
    query = select(listed(turns.c.id), func.aggregate_strings(text, _BETWEEN))
    query = query.where(turns.c.id.between(FIRST, LAST), unindexed(turns.c.dataset_id) == dataset.id)
    parts = []
    for listing, whole in filter(itemgetter(0), in_ranges(dataset, [(query, first, last)])):
        ids, texts = numbers(listing), pc.split_pattern(pa.array([whole], pa.large_string()), _BETWEEN).values
        size = max(len(ids) * _TOGETHER // (len(whole) + 1), 1)
        parts += [(ids[start : start + size], texts[start : start + size]) for start in range(0, len(ids), size)]
    began = time.monotonic()
    with ThreadPoolExecutor(THREADS) as pool:
        found = [id for hits in pool.map(lambda part: search(*part), parts) for id in hits]
    if len(found) > MAX_MATCHES:
        raise _too_wide()
    return found


def _too_wide() -> InputError:
    limits = Message("over {seconds} seconds, or matches over {most:,} turns", seconds=_SECONDS, most=MAX_MATCHES)
    return InputError("This regular expression takes {limits}. Make it narrower.", limits=limits)
