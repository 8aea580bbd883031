"""Looks through a dataset for groups of samples that may be a new intent, and stores them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from analysis.discovery.groups import Group, find_groups
from analysis.discovery.samples import MOST_UNLABELLED
from db.data.datasets import Dataset
from db.data.dialogues import Snapshot, snapshot
from db.discovery.records import source_now, stored_groups
from db.discovery.storing import Found, save_discovery
from db.models.runs import active_run
from gisnn.data.corpus import NO_LABEL
from gisnn.messages import Message
from gisnn.progress import Progress, portion, silent
from gisnn.text.keys import Floats, Ints
from workflows.encoders.keeping import Keeping, pin_of_run, stored_encoder

MOST_GROUPS = 30


def discover(dataset: Dataset, *, device: str | None = None, progress: Progress = silent) -> None:
    """Finds the groups afresh. It needs neither labels nor a run, and uses the active run's encoder if it has one."""
    progress(0, Message("Reading the text"))
    source = source_now(dataset)  # It is read first, so a change during the reading leaves the groups out of date.
    taken, pin = snapshot(dataset), pin_of_run(active_run(dataset))

    def encode(texts: Sequence[str]) -> Floats:
        assert pin is not None
        encoder = replace(stored_encoder(dataset.store, pin), cache=Keeping(dataset, pin, taken))
        return encoder.vectors(list(texts), device=device, progress=portion(progress, 0.05, 0.6))

    found = find_groups(
        taken.corpus,
        encode=encode if pin else None,
        limit=MOST_GROUPS + len(stored_groups(dataset, "dismissed")),
        progress=portion(progress, 0.6 if pin else 0.05, 0.95),
    )
    progress(1, Message("Saving"))
    unlabelled = int(np.count_nonzero(taken.corpus.target & (taken.corpus.label == NO_LABEL)))
    source = replace(source, encoder=pin.name if pin else None, unread=max(unlabelled - MOST_UNLABELLED, 0))
    save_discovery(dataset, [_by_turn_id(group, taken) for group in found], source, limit=MOST_GROUPS)


def _by_turn_id(group: Group, taken: Snapshot) -> Found:
    def ids(rows: Ints) -> list[int]:
        return taken.turn_ids[rows].tolist()

    corpus, nearest = taken.corpus, None
    if group.nearest is not None:
        nearest = int(taken.intent_ids[np.argmax(corpus.label == corpus.intents.index(group.nearest))])
    return Found(
        phrases=group.phrases or tuple(corpus.texts_at(group.rows[:1])),
        kind=group.kind,
        nearest=nearest,
        labelled_alike=group.similar,
        expected_alike=group.expected,
        samples=ids(group.rows),
        tests=ids(group.tests),
        typical=set(ids(group.typical)),
        edge=set(ids(group.rows[group.sure :])),
        by_history=set(ids(group.rows[group.by_history])),
    )
