"""Tests how training makes up for the few samples of an intent that is newer than the other labels."""

import numpy as np
from scipy import sparse

from db.data.dialogues import snapshot
from gisnn.training.new_intents import with_made_up
from tests.discover.test_groups import accept
from tests.discover.week import group_of
from workflows.discovery import groups
from workflows.discovery.shortfalls import shortfalls
from workflows.models.training import train_run


def test_only_an_intent_that_was_added_in_bulk_and_lacks_its_share_has_a_shortfall(week):
    accept(week, group_of(week, "灯"), "weather")
    assert shortfalls(week, snapshot(week)) == {}
    group = group_of(week, "闹钟")
    accept(week, group, "alarm")
    taken = snapshot(week)
    due = group.size / 96 * len(taken.corpus.labelled(0))  # The week has 96 samples in the training split.
    assert shortfalls(week, taken) == {"alarm": round(1.5 * (round(due) - group.size))}
    run = train_run(week, epochs=1)
    assert run.about.samples == len(taken.corpus.labelled(0)) and len(run.intent_ids) == 4
    groups.undo_accepting(week, group.id, annotator="ann")
    assert shortfalls(week, snapshot(week)) == {}


def test_a_made_up_sample_has_what_the_real_ones_share_and_nothing_that_only_one_has():
    shared, everywhere, names = 0, 1, slice(2, 6)
    features, labels = np.zeros((206, 212), np.float32), np.array([1] * 4 + [0] * 201 + [2])
    features[:, everywhere], features[:4, shared] = 0.3, 0.5
    features[np.arange(206), np.arange(206) + 2] = 0.8
    matrix, given = with_made_up(sparse.csr_matrix(features), labels, {1: 50, 2: 9}, 212, seed=0)
    real, made_up = np.split(matrix.toarray(), [206])
    assert (real == features).all() and given.tolist() == [*labels, *[1] * 50]  # A lone sample shares nothing.
    assert 25 < np.count_nonzero(made_up[:, shared]) < 45
    assert not made_up[:, everywhere].any() and not made_up[:, names].any() and made_up[:, 6:].any(1).all()
