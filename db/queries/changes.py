"""Counts what one run fixed and broke, compared with another, among the labelled samples that neither has learned."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace

import numpy as np
from sqlalchemy import func

from db.data.datasets import Dataset, intent_names
from db.models.runs import Run
from db.queries import kinds
from db.queries.expressions import inlined
from db.queries.filtering import Filter, answer_of, conditions
from db.queries.scans import columns, joined, remembered
from db.schema.data import turns
from db.schema.runs import predictions
from gisnn.text.keys import Ints


@dataclass(frozen=True)
class Changes:
    """Changes count the held-out samples that one run fixed or broke, compared with another."""

    samples: int = 0
    fixed: int = 0
    broken: int = 0

    def __add__(self, other: "Changes") -> "Changes":
        return Changes(self.samples + other.samples, self.fixed + other.fixed, self.broken + other.broken)

    @property
    def net(self) -> int:
        return self.fixed - self.broken


@dataclass(frozen=True)
class Paired:
    """Paired has the changes among the samples that both runs have answered."""

    by_label: dict[str, Changes]
    by_kind: dict[str, Changes]  # "" is for the samples that have no kind
    by_history: Changes  # of the changed samples that rest on their history
    gains: dict[int, int]  # the number of dialogues with each net gain
    unanswered: int  # samples that are left out, since one of the runs has no answer

    @property
    def whole(self) -> Changes:
        return sum(self.by_label.values(), Changes())


@remembered
def changes(dataset: Dataset, run: Run, other: Run, filter: Filter) -> Paired:
    """Counts the changes from `other` to `run`."""
    values = [predictions.c.intent_id, answer_of(other.id), turns.c.id, turns.c.intent_id, kinds.kind_bits]
    scope = conditions(dataset, replace(filter, scored=False, labelled=True))
    found = columns(dataset, run, [*values, turns.c.dialogue_id], turns.c.split != "train", *scope)
    answered = (found[0] > 0) & (found[1] > 0)
    own, theirs, ids, label, bits, dialogue = (column[answered] for column in found)
    gain, names = (label == own).astype(np.int64) - (label == theirs), intent_names(dataset)
    by_label: dict[str, Changes] = defaultdict(Changes)
    by_kind: dict[str, Changes] = defaultdict(Changes)
    for (id, kind, gained), size in Counter(zip(label.tolist(), bits.tolist(), gain.tolist(), strict=True)).items():
        by_label[names[id]] += (part := Changes(size, size * (gained > 0), size * (gained < 0)))
        for name in kinds.kinds_in(kind) or [""]:
            by_kind[name] += part
    net = np.bincount(np.unique(dialogue, return_inverse=True)[1], gain).astype(np.int64)
    fixed = _count(dataset, run, ids[gain > 0], Filter(fixed_since=other.id, by_history=True))
    broken = _count(dataset, run, ids[gain < 0], Filter(broken_since=other.id, by_history=True))
    by_history = Changes(fixed + broken, fixed, broken)
    return Paired(dict(by_label), dict(by_kind), by_history, Counter(net.tolist()), len(answered) - len(ids))


def _count(dataset: Dataset, run: Run, turn_ids: Ints, filter: Filter) -> int:
    among = turns.c.id.in_(inlined(turn_ids.tolist()))
    return dataset.store.scalar(joined(dataset, run, func.count()).where(among, *conditions(dataset, filter)))
