"""Finds out, from a sample of its turns, what a dataset can be searched and filtered by."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
from sqlalchemy import BigInteger, ColumnElement, Table, Text, func, select

from db.data.datasets import Dataset
from db.queries.expressions import inlined, unindexed
from db.queries.scans import FIRST, LAST, in_ranges, listed, numbers, span
from db.schema.data import dialogues, turns
from db.search.metadata import dialogue_span
from db.search.state import until_turns_change
from gisnn.data.metadata import is_internal, shown_metadata
from gisnn.text.searching import HAN

MAX_KEYS = 200
_SAMPLED = 1000
_AT_EACH_END = 100
_LENGTHS = 1024
_MEASURED = 25_000  # the latest rows of each range of ids
_CHINESE_SHARE = 0.01


@dataclass(frozen=True)
class Texts:
    chinese: bool  # whether enough of them are for a search by pinyin to be of use
    history: bool  # whether some follow another turn


@dataclass(frozen=True)
class Keys:
    plain: tuple[str, ...]  # those that can be filtered by, the commonest first
    nested: tuple[str, ...]  # those that hold only lists or objects, which cannot


@until_turns_change
def texts_of(dataset: Dataset) -> Texts:
    own = select(turns.c.text, turns.c.position).filter_by(dataset_id=dataset.id)
    queries = [own.order_by(order).limit(_AT_EACH_END) for order in (turns.c.id, turns.c.id.desc())]
    queries.append(own.where(turns.c.id.in_(inlined(_spread(*span(dataset))))))
    rows = [row for query in queries for row in dataset.store.rows(query)]
    chinese = sum(bool(HAN.search(row.text)) for row in rows)
    return Texts(chinese > _CHINESE_SHARE * len(rows), any(row.position for row in rows))


@until_turns_change
def keys_of(dataset: Dataset) -> Keys:
    """Gives the metadata keys of the user's turns and the dialogues. Among many rows, a rare one may be missed."""
    metas = _sampled(dataset, turns, span(dataset), turns.c.speaker == "user")
    metas += _sampled(dataset, dialogues, dialogue_span(dataset))
    plain = Counter(key for meta in metas for key in shown_metadata(meta))
    nested = {key for meta in metas for key, value in meta.items() if isinstance(value, list | dict)}
    left_out = sorted(key for key in nested - plain.keys() if not is_internal(key))
    return Keys(tuple(key for key, _count in plain.most_common(MAX_KEYS)), tuple(left_out[:MAX_KEYS]))


def _sampled(dataset: Dataset, table: Table, ends: tuple[int, int], *where: ColumnElement[bool]) -> list[dict]:
    """Gives some rows' metadata. A rare key mostly gives its row a rare length, so one of each length is among them."""
    own = (table.c.meta.is_not(None), unindexed(table.c.dataset_id) == dataset.id, *where)
    coded = table.c.id.cast(BigInteger) * _LENGTHS + func.length(table.c.meta.cast(Text)) % _LENGTHS
    latest = select(coded.label("coded")).where(table.c.id.between(FIRST, LAST), *own).order_by(table.c.id.desc())
    rows = in_ranges(dataset, [(select(listed(latest.limit(_MEASURED).subquery().c.coded)), *ends)])
    ids, lengths = np.divmod(np.sort(numbers(",".join(row[0] for row in rows if row[0]))), _LENGTHS)
    if not len(ids):
        return []
    of_length = ids[np.unique(lengths, return_index=True)[1]]
    chosen = {*of_length.tolist(), *ids[:: len(ids) // _SAMPLED + 1].tolist(), *ids[-_AT_EACH_END:].tolist()}
    query = select(table.c.meta).where(table.c.id.in_(inlined(sorted(chosen.union(_spread(*ends))))), *own)
    return [row.meta for row in dataset.store.rows(query.order_by(table.c.id))]


def _spread(first: int, last: int) -> list[int]:
    """Gives some ids at random, and the same ones each time."""
    return np.random.default_rng(0).integers(first, max(first, last) + 1, _SAMPLED).tolist()
