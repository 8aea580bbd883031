"""Counts a run's right and wrong spans, over the samples that a filter lists with `slots_judged` set."""

from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np
from sqlalchemy import select

from db.data.datasets import Dataset
from db.models.runs import Run
from db.queries import kinds
from db.queries.filtering import Filter, conditions
from db.queries.scans import NULL, columns, listed, numbers, remembered, scan
from db.queries.slot_errors import OUTCOMES, SLOT_ERRORS, sides
from db.schema.data import turns
from gisnn.text.keys import Ints


@dataclass(frozen=True)
class SlotCount:
    """A SlotCount is of one slot, or of all. Its first three fields count spans, and the others count samples."""

    labelled: int
    predicted: int
    hits: int
    samples: int  # with a labelled or a predicted span
    wrong: int  # with a slot error of any kind
    errors: dict[str, int]  # with one of each kind


@dataclass(frozen=True)
class SlotCounts:
    samples: int
    frames: int  # those of the samples that have an intent label too
    wrong_frames: int  # with a wrong intent or a slot error
    whole: SlotCount
    by_slot: dict[str, SlotCount]


@dataclass(frozen=True)
class _Group:
    """A _Group holds the turn id of each span of one side, slot and outcome."""

    predicted: bool
    slot: str
    outcome: str
    turn_ids: Ints


@remembered
def slot_counts(dataset: Dataset, run: Run, filter: Filter) -> SlotCounts:
    scope = conditions(dataset, replace(filter, slots_judged=True))
    ids, wrong = columns(dataset, run, [turns.c.id, kinds.wrong], *scope)
    groups, by_slot = [], defaultdict(list)
    for predicted, side in zip((False, True), sides(), strict=True):
        keys = (side.table.c.slot, side.outcome.label("outcome"))
        query = select(*keys, listed(turns.c.id)).where(*scope, side.own).group_by(*keys)
        for slot, outcome, turn_ids in scan(dataset, run, query) if len(ids) else ():
            groups.append(_Group(predicted, slot, OUTCOMES[outcome], numbers(turn_ids)))
            by_slot[slot].append(groups[-1])
    framed = wrong != NULL
    failed = framed & ((wrong == 1) | np.isin(ids, _samples(groups, *SLOT_ERRORS)))
    counted = {slot: _count(own) for slot, own in sorted(by_slot.items())}
    return SlotCounts(len(ids), int(framed.sum()), int(failed.sum()), _count(groups), counted)


def _count(groups: list[_Group]) -> SlotCount:
    return SlotCount(
        labelled=sum(len(one.turn_ids) for one in groups if not one.predicted),
        predicted=sum(len(one.turn_ids) for one in groups if one.predicted),
        hits=sum(len(one.turn_ids) for one in groups if one.predicted and one.outcome == "right"),
        samples=len(_samples(groups, *OUTCOMES)),
        wrong=len(_samples(groups, *SLOT_ERRORS)),
        errors={kind: len(_samples(groups, kind)) for kind in SLOT_ERRORS},
    )


def _samples(groups: list[_Group], *outcomes: str) -> Ints:
    found = [one.turn_ids for one in groups if one.outcome in outcomes]
    return np.unique(np.concatenate([np.zeros(0, np.int64), *found]))
