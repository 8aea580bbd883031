"""Works out how many training samples a new intent lacks because most labels are older than it is."""

import numpy as np

from db.data.datasets import Dataset
from db.data.dialogues import Snapshot
from db.data.imports import all_imports, ids_in
from db.discovery.records import intents_added_in_bulk
from gisnn.data.corpus import TRAIN

_MOST_TIMES = 4  # the real samples
_MARGIN = 1.5  # since a made-up or repeated sample teaches less than a real one


def shortfalls(dataset: Dataset, taken: Snapshot) -> dict[str, int]:
    """Gives, for each intent that a bulk action added, the samples that would give it its due share of the labels.

    That is its share of the import in which most of it was found. Only the training split is read.
    """
    corpus, found = taken.corpus, {}
    if not (added := intents_added_in_bulk(dataset)):
        return {}
    rows = np.flatnonzero(corpus.target & (corpus.split == TRAIN))
    brought = [rows[np.isin(taken.turn_ids[rows], ids_in(one.own_turns), kind="table")] for one in all_imports(dataset)]
    labelled = corpus.labelled(TRAIN)
    for intent_id in added:
        own = labelled[taken.intent_ids[labelled] == intent_id]
        count, size = max(
            ((int((taken.intent_ids[some] == intent_id).sum()), len(some)) for some in brought), default=(0, 0)
        )
        if count and (lacking := round(count / size * len(labelled)) - len(own)) > 0:
            found[corpus.intents[corpus.label[own[0]]]] = min(round(_MARGIN * lacking), _MOST_TIMES * len(own))
    return found
