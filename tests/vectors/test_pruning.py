"""Automatic retraining keeps a bounded number of its own runs, and every run that somebody needs."""

import numpy as np
import pytest

from db.data.slices import save_slice
from db.labelling import labels
from db.labelling.settings import Settings
from db.models import predictions, pruning
from db.models.about import About
from db.models.pruning import NEWEST_KEPT, prune
from db.models.runs import active_run, all_runs, chosen_run, served_run
from db.queries.filtering import Filter
from db.workspace.jobs import add_job, recent_jobs
from gisnn.predictor import Capabilities
from workflows import jobs, tasks
from workflows.data.transfer import export
from workflows.labelling.retraining import retrain_if_due
from workflows.models.runs import export_model


def add_runs(dataset, count, **about):
    unscored = {"file": None, "scored": {"turn_id": np.zeros(0, np.int64)}, "label_mark": 0, "edit_mark": 0}
    made = {"model": "default", "intents": ["music"], "capabilities": Capabilities(), "about": About(**about)}
    return [predictions.save_run(dataset.store, dataset.name, activate=True, **made, **unscored) for _ in range(count)]


def ids(dataset):
    return sorted(run.id for run in all_runs(dataset))


@pytest.mark.both_databases
def test_only_the_older_automatic_runs_go(toy):
    by_hand, automatic = add_runs(toy, 8), add_runs(toy, NEWEST_KEPT + 3, automatic=True)
    assert prune(toy) == automatic[:3] and ids(toy) == by_hand + automatic[3:]
    assert prune(toy) == []


@pytest.mark.parametrize(
    "need",
    [
        lambda dataset, id: predictions.activate(dataset, id),
        lambda dataset, id: save_slice(dataset, "fixed", Filter(fixed_since=id)),
        lambda dataset, id: save_slice(dataset, "broken", Filter(broken_since=id)),
        lambda dataset, id: add_job(dataset, "analyse", {"run": id}, once=False),
        lambda dataset, id: add_job(dataset, "score", {"runs": [id]}, once=False),
        lambda dataset, id: export(dataset, "jsonl", run=chosen_run(dataset, id), predictions=True),
    ],
)
def test_a_run_that_is_needed_stays_with_the_one_that_it_is_compared_with(need, toy):
    old = add_runs(toy, 4, automatic=True)
    add_runs(toy, NEWEST_KEPT - 1, automatic=True)
    need(toy, old[2])
    add_runs(toy, 1, automatic=True)
    assert prune(toy) == [old[0], old[3]]


def test_a_persons_run_keeps_its_comparison_and_a_job_the_runs_of_its_time(toy):
    first = add_runs(toy, 2, automatic=True)
    add_runs(toy, 1)
    second = add_runs(toy, 3, automatic=True)
    job = add_job(toy, "analyse", {}, once=False)
    third = add_runs(toy, NEWEST_KEPT + 1, automatic=True)
    assert prune(toy) == [first[0], second[0]]
    jobs.cancel(toy, job)
    assert prune(toy) == [*second[1:], third[0]]


def test_labelling_leaves_a_bounded_number_of_runs(trained, monkeypatch):
    monkeypatch.setattr(pruning, "NEWEST_KEPT", 1)
    monkeypatch.setattr(
        jobs, "start", lambda dataset, task, role, **options: add_job(dataset, task, options, once=True)
    )
    for turn in range(1, 7):
        labels.record(trained, 1, ("weather", "call")[turn % 2], annotator="ann")
        assert retrain_if_due(trained, active_run(trained), Settings(retrain_every=1))
        tasks.work(trained, recent_jobs(trained)[0].id)
        if turn == 1:
            export_model(trained, exported := active_run(trained))
    assert exported.about.automatic and active_run(trained).id == 7
    assert {1, exported.id, served_run(trained).id} < set(ids(trained)) and len(ids(trained)) < active_run(trained).id
