"""Remembers what has been read from a dataset's turns for as long as they stay, whatever happens to their labels."""

from collections.abc import Callable
from threading import Condition
from typing import Any, Concatenate, ParamSpec, TypeVar

from cachetools import LRUCache, cached
from sqlalchemy import func, select

from db.data.datasets import Dataset
from db.queries.scans import span
from db.schema.runs import edits
from db.schema.workspace import workspace

P = ParamSpec("P")
T = TypeVar("T")


def until_turns_change(
    work: Callable[Concatenate[Dataset, P], T], *, most: int = 8, mends: bool = False
) -> Callable[Concatenate[Dataset, P], T]:
    """Remembers the `most` latest answers until a turn is added or deleted, or with `mends` until one is changed.

    All visitors share an answer, so nobody may alter it.
    """

    def key(dataset: Dataset, *arguments: Any, **options: Any) -> tuple:
        last_edit = select(func.max(edits.c.id)).filter_by(dataset_id=dataset.id)
        last_edit = last_edit if mends else last_edit.where(edits.c.turn_id.is_(None))
        state = dataset.store.rows(select(workspace.c.edition, last_edit.scalar_subquery()))[0]
        return dataset.store.backend.title, dataset.id, *state, *span(dataset), *arguments, *options.items()

    return cached(LRUCache(most), key, condition=Condition())(work)
