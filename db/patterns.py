"""Regular-expression search. Arrow runs RE2, whose time is linear in the text, so no pattern can hang it."""

import time
from functools import lru_cache

from sqlalchemy import func, select

from db.datasets import Dataset
from db.schema.data import turns
from db.schema.labelling import actions
from gisnn.errors import InputError

MAX_PATTERN = 200
MAX_MATCHES = 200_000
_SECONDS = 5
_TOGETHER = 2000


def matching_turns(dataset: Dataset, pattern: str) -> list[int]:
    """The ids of the turns in which the pattern is found, in any case."""
    if len(pattern) > MAX_PATTERN:
        raise InputError(f"A regular expression may have {MAX_PATTERN} characters, not {len(pattern):,}.")
    with dataset.store.read() as connection:
        state = tuple(connection.scalar(select(func.max(table.c.id))) for table in (turns, actions))
    return _search(dataset, pattern, state)


@lru_cache(maxsize=8)
def _search(dataset: Dataset, pattern: str, state: tuple) -> list[int]:
    """A result holds until a turn is added, or an annotator's action may have mended one."""
    import pyarrow as pa
    import pyarrow.compute as pc

    found: list[int] = []
    spent = 0.0
    with dataset.store.read() as connection:
        rows = connection.execute(select(turns.c.id, turns.c.text).where(turns.c.dataset_id == dataset.id))
        for part in rows.partitions(_TOGETHER):
            ids, texts = zip(*part, strict=True)
            began = time.monotonic()
            try:
                hits = pc.match_substring_regex(pa.array(texts), pattern, ignore_case=True)
            except pa.ArrowInvalid as error:
                raise InputError(f"{error}. The syntax is RE2's: no look-around, and no back-references.") from None
            found += pa.array(ids).filter(hits).to_pylist()
            spent += time.monotonic() - began
            if spent > _SECONDS or len(found) > MAX_MATCHES:
                limits = f"over {_SECONDS} seconds, or matches over {MAX_MATCHES:,} turns"
                raise InputError(f"This regular expression takes {limits}. Make it narrower.")
    return found
