"""Gathers a group's samples into rows, so that those which read alike are ticked or unticked together."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from hashlib import blake2b

from db.data.datasets import Dataset
from db.discovery.records import Member, members_of
from db.labelling.bulk import MAX_SAMPLES
from db.queries.scans import remembered

_ROW_BYTES = 1000


@dataclass(frozen=True)
class Row:
    key: int  # It comes from the words, so a tick outlasts both a new discovery and a label on one of the samples.
    first: Member
    turn_ids: list[int]


class _Rows(list[Row]):
    @property
    def nbytes(self) -> int:
        """Tells `remembered` about how much memory they take."""
        return _ROW_BYTES * len(self)


@remembered
def rows_to_label(dataset: Dataset, group_id: int) -> list[Row]:
    """Gives the rows of a group outside the test split, with as many samples as one action can label."""
    return _Rows(rows_of(members_of(dataset, group_id, test=False, limit=MAX_SAMPLES)))


def rows_of(members: Iterable[Member]) -> list[Row]:
    """Joins the samples that have the same text and label, and the same turn before where that matters."""
    alike: dict[tuple, list[Member]] = defaultdict(list)
    for one in members:
        alike[one.text, one.previous if one.by_history else None, one.label, one.is_test].append(one)
    return [Row(_key(words), same[0], [one.turn_id for one in same]) for words, same in alike.items()]


def _key(words: tuple) -> int:
    """Gives a number that a browser can hold exactly."""
    return int.from_bytes(blake2b(repr(words).encode(), digest_size=6).digest())
