"""Finds where a search matched in each listed sample, so that a list can show why it is there."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import select

from db.data.datasets import Dataset
from db.queries.filtering import Filter
from db.queries.patterns import parted
from db.queries.samples import Sample
from db.schema.data import turns
from gisnn.text.searching import sound_pattern, written_pattern

_LEAD = {False: 10, True: 20}  # the characters kept before a late match, by whether they are narrow ones


@dataclass(frozen=True)
class Hit:
    back: int  # how many turns before the sample it is; 0 for the sample itself
    pieces: tuple[str, ...]  # of that turn's text; the second, the fourth and so on are matches


def hits_in(dataset: Dataset, filter: Filter, found: Sequence[Sample]) -> dict[int, Hit]:
    """Gives, by turn id, the match in each sample or else the nearest in its history."""
    if not found or not (filter.text or filter.phrase):
        return {}
    said = [(one.turn_id, 0, one.text) for one in found]
    if filter.text and not filter.current_turn:
        sample, earlier = turns.alias("sample"), turns.alias("earlier")
        back = sample.c.position - earlier.c.position
        query = select(sample.c.id, back, earlier.c.text).where(earlier.c.dialogue_id == sample.c.dialogue_id, back > 0)
        said += dataset.store.rows(query.where(sample.c.id.in_([one.turn_id for one in found])).order_by(back))
    hits: dict[int, Hit] = {}
    for (turn_id, turns_back, _text), pieces in zip(said, _parted(filter, [row[2] for row in said]), strict=True):
        if len(pieces) > 1 and turn_id not in hits:
            hits[turn_id] = Hit(turns_back, (_lead(pieces[0]), *pieces[1:]))
    return hits


def _parted(filter: Filter, texts: list[str]) -> list[list[str]]:
    if filter.text and (filter.regex or filter.pinyin):
        return parted(texts, filter.text if filter.regex else sound_pattern(filter.text))
    pattern = re.compile(f"({written_pattern(filter.text) or re.escape(filter.phrase)})")
    return list(map(pattern.split, texts))


def _lead(before: str) -> str:
    """Shortens what comes before the first match, since a row shows only the start of a long text."""
    kept = _LEAD[before.isascii()]
    return before if len(before) <= kept + 2 else f"…{before[-kept:]}"
