"""The stages of an analysis, and how little a change makes it do again."""

import subprocess
import sys
import threading
from dataclasses import replace

import numpy as np
import pytest

from db.data import intents
from db.data.datasets import dataset_named
from db.data.lexicons import save_lexicons
from db.importing import import_dialogues
from db.labelling import actions, labels
from db.models import runs
from db.models.evidence import note_evidence
from db.queries import evidence, samples
from db.queries.counts import by_cause
from db.queries.filtering import Filter
from db.queries.freshness import lag_of, needs_networks, needs_refresh, stage_of
from db.workspace.jobs import recent_jobs
from gisnn.data.corpus import TEST, Corpus
from gisnn.errors import InputError
from gisnn.progress import silent
from gisnn.recipes import TABLE_4
from tests.outside_runs import add_file_run, add_function_run
from tests.planted import forgo_analysis, said, sample_of
from tests.toy import toy_dialogues
from workflows import jobs, standby, tasks
from workflows.diagnosis import analysis, cross_validation, fold_network
from workflows.diagnosis import evidence as analysing
from workflows.diagnosis.analysis import analyse, is_complete, outdate
from workflows.diagnosis.table_4 import lacks_table_4, table_4_runs
from workflows.models.training import train_run


@pytest.fixture
def started(monkeypatch):
    """Records the jobs that would be started."""
    asked = []
    monkeypatch.setattr(jobs, "start", lambda dataset, task, **options: asked.append(task))
    return asked


def forbid(monkeypatch, module, *names):
    for name in names:
        monkeypatch.setattr(module, name, lambda *given, name=name, **options: pytest.fail(f"{name} was called"))


def refreshed(dataset):
    return analyse(dataset, runs.active_run(dataset), networks=False)


def test_the_first_stage_finds_a_wrong_label_without_torch_or_a_run(store):
    import_dialogues(store, "default", [("toy", [*toy_dialogues(100), said("odd", "train", "打个电话:weather")])])
    script = """
import sys
import cli
from commands.options import open_dataset
from workflows.diagnosis.evidence import Analysis
Analysis.open(open_dataset(None, "default")).store_answers(None)
sys.exit("torch" in sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)
    dataset = dataset_named(store, "default")
    for run in (None, train_run(dataset, "linear")):
        (odd,) = samples.find(dataset, run, Filter(), order="doubt", limit=1)
        assert (odd.dialogue, odd.suggested, "suspect_label" in odd.kinds) == ("odd", "call", True)
        assert evidence.evidence_for(dataset, run, odd).neighbours[0][0].text == "打个电话"
    assert (stage_of(run), needs_networks(run)) == ("first", True)


def test_the_stages_come_in_order_and_table_4_is_left_alone(trained, started):
    seen = []

    def look(share, step):
        run = runs.active_run(trained)
        seen.append((stage_of(run), run.about.judged_by, lag_of(trained, run).unjudged > 0))

    tasks.TASKS["analyse"](trained, progress=look)
    stages = [("none", None, True), ("first", "linear", False), ("refined", "networks", False)]
    assert list(dict.fromkeys(seen)) == stages
    (run,) = runs.all_runs(trained)
    assert (is_complete(trained, run), lacks_table_4(trained, run), started) == (True, True, ["plan"])
    assert samples.count(trained, run, Filter(area=(0, 0, 0, 1.1, 1.1, 1.1, 1.1, 0))) == 300


def test_a_fold_network_learns_nothing_that_it_judges(monkeypatch):
    def watched(corpus, *given, **options):
        learned.append(corpus.split != TEST)
        return train(corpus, *given, **options)

    corpus = Corpus.from_dialogues(toy_dialogues(30), for_training=True)
    learned, train = [], fold_network.train_fold_network
    monkeypatch.setattr(fold_network, "train_fold_network", watched)
    judged = np.array([task.work(progress=silent)[0].sum(1) > 0 for task in cross_validation.fold_tasks(corpus, 0)])
    assert np.array_equal(judged, ~np.array(learned))
    assert np.array_equal(judged.sum(0), np.where(corpus.split == TEST, 5, 1))


@pytest.mark.both_databases
def test_after_corrections_the_neighbours_follow_and_nothing_slow_is_done_again(analysed, started, monkeypatch):
    run, before = runs.active_run(analysed), sample_of(analysed, "misheard")
    assert (is_complete(analysed, run), tasks.keep_analysed(analysed, run)) == (True, False)
    alike = samples.find(analysed, run, Filter(phrase="唱小曲"))
    for one in alike[1:]:
        labels.record(analysed, one.turn_id, "weather", annotator="ann")
    assert not tasks.keep_analysed(analysed, run, refresh=False)
    assert (tasks.keep_analysed(analysed, run), started) == (True, ["refresh"])
    forbid(monkeypatch, cross_validation, "fold_tasks")
    forbid(monkeypatch, analysing, "map_places")
    forbid(monkeypatch, analysing.neighbours, "neighbours")
    forbid(monkeypatch, analysis, "model_of")
    run = analyse(analysed, run)
    assert (is_complete(analysed, run), stage_of(run), run.evidence.drift) == (True, "refined", len(alike) - 1)
    left = samples.sample_at(analysed, run, alike[0].turn_id)
    assert alike[0].doubt < 0.1 < 0.5 < left.doubt and left.suggested == "weather"
    assert before.mended and sample_of(analysed, "misheard").kinds != before.kinds


def test_a_retraining_a_mend_a_rename_and_a_name_list_need_no_network(analysed, monkeypatch):
    forbid(monkeypatch, cross_validation, "fold_tasks")
    changes = (
        lambda: train_run(analysed, "linear"),
        lambda: actions.mend(analysed, sample_of(analysed, "d9").turn_id, "放一首歌吧", annotator="ann"),
        lambda: intents.rename(analysed, "call", "zz"),  # which puts it last
        lambda: save_lexicons(analysed, {"songs": ["小曲"]}),
    )
    for change in changes:
        change()
        assert needs_refresh(analysed, runs.active_run(analysed))
        run = refreshed(analysed)
        assert (is_complete(analysed, run), stage_of(run), lag_of(analysed, run).unjudged) == (True, "refined", 0)
        assert run.evidence.drift <= 2
        assert sample_of(analysed, "mislabelled-train").suggested == "weather"


def test_after_much_change_the_networks_wait_to_be_asked_for(analysed, started):
    assert needs_networks(outdate(analysed, runs.active_run(analysed)))
    assert stage_of(refreshed(analysed)) == "refined"  # their old answers serve meanwhile
    intents.merge(analysed, "call", "music")
    run = refreshed(analysed)
    assert (stage_of(run), needs_networks(run), run.is_analysed) == ("first", True, False)
    assert not tasks.keep_analysed(analysed, run)


def test_the_first_analysis_starts_once_and_again_over_an_earlier_releases(analysed, started):
    note_evidence(analysed, answered_marks=None, trained_label_mark=None)
    run, other = runs.active_run(analysed), runs.all_runs(analysed)[0]
    assert [is_complete(analysed, run), *(tasks.keep_analysed(analysed, one) for one in (other, run))] == [0, 0, 1]
    forgo_analysis(analysed)
    assert (tasks.keep_analysed(analysed, run), started) == (False, ["analyse"])


def test_table_4_is_complete_on_request(analysed):
    run = runs.active_run(analysed)
    assert (tuple(table_4_runs(analysed, run)), lacks_table_4(analysed, run)) == (TABLE_4, False)


@pytest.mark.parametrize("add", [add_file_run, add_function_run])
def test_an_outside_model_is_analysed_without_being_called(toy, monkeypatch, add):
    run = add(toy) if add is add_file_run else add(toy, "last_turn")
    import_dialogues(toy.store, "default", [("more", [said("odd", "train", "打个电话:weather")])])
    before = [(one.answer, one.judged) for one in samples.find(toy, run, Filter())]
    with monkeypatch.context() as patch:
        forbid(patch, analysis, "model_of", "score_missing")
        run = analyse(toy, run, networks=add is add_file_run)
    assert [(one.answer, one.judged) for one in samples.find(toy, run, Filter())] == before
    assert (run.about.behaviour, needs_refresh(toy, run)) == (None, False)
    assert samples.find(toy, run, Filter(), order="doubt", limit=1)[0].dialogue == "odd"
    if run.capabilities.callable:
        tasks.TASKS["behaviour"](toy, run=run.id, progress=silent)
        assert runs.chosen_run(toy, run.id).about.behaviour["fillers"] > 0
    else:
        assert is_complete(toy, run)


def test_a_large_dataset_without_a_test_split_or_a_run_is_sampled(store, gisnn, monkeypatch):
    import_dialogues(store, "default", [("toy", [replace(one, split="train") for one in toy_dialogues(60)])])
    monkeypatch.setattr(analysing, "MAX_ANALYSED", 60)
    lines = gisnn("suspects", "--json").lines
    assert len(lines) == 120
    assert all(0 <= line["score"] <= 1 and line["suggested"] for line in lines)
    dataset = dataset_named(store, "default")
    (run,) = runs.all_runs(dataset)
    assert (run.about.analysed.share, is_complete(dataset, run)) == (0.5, True)
    judged = len(evidence.outcomes(dataset, run))
    assert 30 < judged < 90
    # The run has learned the others, so they are in no figure.
    assert (by_cause(dataset, run, Filter())[0].samples, lag_of(dataset, run).unjudged) == (judged, 120 - judged)
    assert sum(samples.count(dataset, run, Filter(outcome)) for outcome in ("right", "wrong")) == judged


def test_too_few_labels_are_refused_clearly(store):
    import_dialogues(store, "default", [("tiny", [said("a", "train", "放歌:music", "打电话:call")])])
    dataset = dataset_named(store, "default")
    with pytest.raises(InputError, match="too few labels"):
        analyse(dataset, train_run(dataset, "linear"))
    assert not runs.active_run(dataset).is_analysed


def test_a_waiting_process_does_the_job_that_it_is_given_and_is_then_replaced(analysed, monkeypatch):
    standby.keep_one_ready()
    forbid(monkeypatch, standby, "start_process")
    monkeypatch.setattr(standby, "keep_one_ready", (replaced := threading.Event()).set)
    labels.record(analysed, sample_of(analysed, "mislabelled-train").turn_id, "weather", annotator="ann")
    assert tasks.keep_analysed(analysed, runs.active_run(analysed))
    assert replaced.wait(600)
    assert (recent_jobs(analysed)[0].status, is_complete(analysed, runs.active_run(analysed))) == ("done", True)
