"""Finds the samples that are most like some examples. It needs neither a model nor an analysis."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from db.data.datasets import Dataset
from db.models.runs import Run, active_run
from db.queries import samples
from db.queries.filtering import Filter
from db.queries.scans import span
from db.search.state import until_turns_change
from gisnn.errors import InputError
from gisnn.text.keys import Ints, find
from workflows.encoders.keeping import kept_vectors, pin_of_run

if TYPE_CHECKING:
    from analysis.labelling.alike import Index

MAX_EXAMPLES = 100
MAX_SEARCHED = 30_000
MAX_LISTED = 1000


@dataclass(frozen=True)
class Alike:
    examples: dict[int, str]  # the texts, by turn id, of those that are still samples
    likeness: dict[int, float]  # by turn id: the examples that meet the filter, then the others, the most alike first
    matching: int  # the samples that meet the filter
    searched: int  # of those, the newest that were compared
    encoder: str | None  # the one whose vectors counted beside the words
    unencoded: int  # of the samples that were compared, those that have no vector from it yet


def most_alike(dataset: Dataset, run: Run | None, examples: Sequence[int], filter: Filter) -> Alike:
    """Ranks the filter's samples by their likeness to the examples. Those with nothing in common are left out."""
    if (count := len(examples)) > MAX_EXAMPLES:
        raise InputError("Give at most {most:,} examples, not {count:,}.", most=MAX_EXAMPLES, count=count)
    own, texts, _previous = samples.texts_of(dataset, np.unique(np.array(examples, np.int64)))
    matching = samples.matching_ids(dataset, run, filter)
    searched = matching[-MAX_SEARCHED:]
    if not len(own):
        return Alike({}, {}, len(matching), 0, None, 0)
    active = active_run(dataset)
    encoding = repr(active) if (pin := pin_of_run(active)) else None
    ids, index = _index(dataset, np.union1d(_pool(dataset, searched), own).tobytes(), encoding)
    places = find(ids, np.union1d(searched, own[find(matching, own) >= 0]))
    places = places[places >= 0]  # An import may have been undone meanwhile.
    likeness, is_example = index.likeness(np.flatnonzero(np.isin(ids, own))), np.isin(ids, own)
    likeness[is_example] = 1
    best = places[np.lexsort((-likeness[places], ~is_example[places]))][:MAX_LISTED]
    best = best[likeness[best] > 0]
    encoded = index.without_meaning(np.flatnonzero(is_example)) < len(own)
    return Alike(
        examples=dict(zip(own.tolist(), texts, strict=True)),
        likeness=dict(zip(ids[best].tolist(), likeness[best].tolist(), strict=True)),
        matching=len(matching),
        searched=len(searched),
        encoder=pin.name if pin and encoded else None,
        unencoded=index.without_meaning(places) if encoded else 0,
    )


def _pool(dataset: Dataset, searched: Ints) -> Ints:
    """Gives the samples to index: all, where they are few enough, so that another filter needs no other index."""
    first, last = span(dataset)
    if last - first < 4 * MAX_SEARCHED and len(whole := samples.matching_ids(dataset, None, Filter())) <= MAX_SEARCHED:
        return whole
    return searched


@partial(until_turns_change, most=3, mends=True)
def _index(dataset: Dataset, turn_ids: bytes, _encoding: str | None) -> "tuple[Ints, Index]":
    """Indexes the samples. The last argument changes whenever the active run's encoder may have read more of them."""
    from analysis.labelling.alike import Index  # here, since scikit-learn would hold up every list

    found, texts, previous = samples.texts_of(dataset, np.frombuffer(turn_ids, np.int64))
    return found, Index.of(texts, previous, partial(kept_vectors, dataset, active_run(dataset)))
