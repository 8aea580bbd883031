"""Tests which run is served."""

import shutil
from contextlib import closing
from dataclasses import replace
from itertools import count

import numpy as np
import pytest

from db.data.datasets import all_datasets
from db.data.dialogues import dialogue_named, snapshot
from db.importing import import_dialogues
from db.models import predictions
from db.models.runs import (
    active_run,
    all_runs,
    chosen_run,
    model_file,
    needed_for_serving,
    served_run,
    serving_of,
    verdicts_of,
)
from db.queries.coverage import coverage_of
from db.schema.data import turns
from db.workspace.store import Store
from gisnn.data.corpus import corpus_keys
from gisnn.dialogue import Dialogue, Turn
from gisnn.errors import InputError
from gisnn.inference.model import from_bytes, to_bytes
from gisnn.progress import silent
from tests.contents import FIXTURES
from tests.outside_runs import add_file_run, add_function_run
from tests.serving.conftest import VALIDATION, judged, planted_run, swapped_model
from workflows import jobs
from workflows.models.runs import import_model
from workflows.models.training import train_run
from workflows.serving import cases, guard
from workflows.serving.guard import guard_run, serve


@pytest.mark.both_databases
def test_only_a_significant_fall_on_validation_holds_a_run_back(validated):
    assert judged(validated, 60, split="test").outcome == "passed"
    held = judged(validated, 6)
    assert (held.outcome, held.reason) == (
        "held",
        "It is significantly worse than run 2: 0.974 against 1.000 on 230 validation samples (p = 0.031).",
    )
    assert (active_run(validated).id, served_run(validated).id) == (3, 2)
    assert judged(validated, 5).outcome == "passed"


def test_small_falls_cannot_add_up(validated):
    assert [judged(validated, wrong).outcome for wrong in (0, 4)] == ["passed"] * 2
    assert "than run 2, the best that has been served" in judged(validated, 8).reason
    assert judged(validated, 2).outcome == "passed"
    with validated.store.read() as connection:
        assert needed_for_serving(connection, validated.id) == {2, 3, 5}
    serve(validated, 4)  # A person accepts the fall, and the guard measures from there.
    assert judged(validated, 10).outcome == "passed"


def test_with_little_validation_a_run_is_served_with_a_warning_unless_it_is_far_worse(trained):
    unproven = judged(trained, 4)
    assert (unproven.outcome, "takes 50 labelled validation dialogues, and there are 15" in unproven.reason) == (
        "unproven",
        True,
    )
    assert judged(trained, 15, split="train").outcome == "unproven"
    assert "outside the test split, it is far worse" in judged(trained, 80, split="train").reason


def test_validation_that_an_imported_model_was_trained_on_proves_nothing_for_it_or_against_others(validated):
    model = from_bytes(model_file(validated.store, 1), "run 1", device="cpu")
    keys = np.sort(corpus_keys(snapshot(validated, turns.c.split == "val").corpus)[-VALIDATION:])
    taught = {"imported": True, "file": to_bytes(replace(model, learned=keys, validated=None))}
    honest = to_bytes(replace(model, learned=keys, validated=keys.copy()))
    assert judged(validated, imported=True, file=honest).outcome == "passed"
    assert judged(validated, 30, **taught).outcome == "held"
    flattered = judged(validated, **taught)
    assert (flattered.outcome, f"do not count: {VALIDATION}." in flattered.reason) == ("unproven", True)
    assert judged(validated, 20).outcome == "unproven"


def test_a_run_that_breaks_a_case_is_held_unless_the_case_is_from_the_test_split_or_failed_before(trained):
    case = cases.add_typed_case(trained, [Turn("我想听歌")], "music")
    held = judged(trained, swapped=True)
    assert (held.outcome, held.reason) == (
        "held",
        "It breaks 1 of the must-pass cases: “我想听歌” gets call, not music.",
    )
    cases.remove_case(trained, case.id)
    tested = (dialogue_named(trained, f"d{at}") for at in range(8, 150, 10))
    music = next(one for one in tested if one.dialogue.turns[0].intent == "music")
    assert cases.add_sample_case(trained, music.turn_ids[0]).from_test
    cases.add_typed_case(trained, [Turn("放首歌")], "weather")
    assert judged(trained, swapped=True).reason.endswith("Must-pass cases that both runs fail: 1.")
    assert served_run(trained).id == 3


def test_after_going_back_automatic_runs_and_those_under_way_leave_the_choice_alone(validated):
    judged(validated)
    assert (serving_of(validated).way_back, serve(validated, 1).served, serving_of(validated).way_back) == (1, True, 2)
    assert "automatic retraining leaves it in place" in judged(validated, automatic=True).reason
    assert "while this one was being made" in judged(validated, seconds=600).reason
    assert [judged(validated).outcome, judged(validated, automatic=True).outcome] == ["passed"] * 2


def test_a_run_is_judged_again_if_another_is_served_meanwhile(validated, monkeypatch):
    serve(validated, planted_run(validated, 20).id)
    better, judge = planted_run(validated), guard._judge

    def overtaken(*arguments):
        found = judge(*arguments)
        monkeypatch.setattr(guard, "_judge", judge)
        assert found[0].outcome == "passed" and guard_run(validated, better).served
        return found

    monkeypatch.setattr(guard, "_judge", overtaken)
    assert f"significantly worse than run {better.id}" in judged(validated, 10).reason


def test_a_run_that_was_never_judged_is_not_served(trained, monkeypatch):
    train_run(trained, "linear", activate=False)
    monkeypatch.setattr(guard, "_judge", lambda *_: (_ for _ in ()).throw(KeyboardInterrupt))
    with pytest.raises(KeyboardInterrupt):
        train_run(trained, "linear")
    import_model(trained.store, "default", model_file(trained.store, 1), "model")
    assert (active_run(trained).id, served_run(trained).id) == (4, 1)


def test_an_outside_model_is_served_only_on_request_and_a_file_never(trained):
    file, function = add_file_run(trained), add_function_run(trained)
    assert [guard_run(trained, run).served for run in (file, function)] == [False, False]
    with pytest.raises(InputError, match="file of predictions"):
        serve(trained, file.id)
    assert serve(trained, function.id).served
    assert judged(trained, automatic=True).outcome == "held"


def test_the_served_run_cannot_be_deleted_and_a_deleted_one_is_no_way_back(trained):
    second = planted_run(trained)
    with pytest.raises(InputError, match="Run 1 is the served one"):
        predictions.delete_run(trained, 1)
    serve(trained, second.id)
    third = planted_run(trained)
    predictions.delete_run(trained, 1)
    assert (serving_of(trained).way_back, guard_run(trained, third).served) == (None, True)


@pytest.mark.parametrize("released", sorted(FIXTURES.glob("workspace-*.sqlite")), ids=lambda path: path.stem)
def test_an_upgraded_workspace_serves_its_active_run(released, tmp_path):
    with closing(Store(shutil.copy(released, tmp_path))) as store:
        known = [run for dataset in all_datasets(store) for run in all_runs(dataset)]
    assert [run.served for run in known] == [run.active for run in known] and any(run.served for run in known)


def test_the_commands_say_what_is_served_and_why(trained, gisnn, tmp_path):
    (path := tmp_path / "swapped.safetensors").write_bytes(swapped_model(trained))
    imported = gisnn("model", "import", path)
    assert "Run 2 was held back, and the API answers with run 1. It is significantly worse" in imported.out
    assert "gisnn model serve 2" in imported.err and "held back" in gisnn("model", "list").out
    (texts := tmp_path / "texts.txt").write_text("我想听歌\n", "utf-8")
    active = gisnn("predict", texts)
    assert (active.lines[0]["intent"], "--served" in active.err) == ("call", True)
    assert gisnn("predict", texts, "--served").lines[0]["intent"] == "music"
    assert "No earlier run" in gisnn("model", "serve", "--back").err
    assert gisnn("model", "serve", 2).out.startswith("The API answers with run 2. Somebody served it though")
    assert "The API answers with run 2, not with run 1" in gisnn("model", "activate", 1).err
    assert gisnn("model", "serve", "--back").out.startswith("The API answers with run 1. Somebody chose it")


@pytest.mark.parametrize("report", [1, 2])
def test_a_job_that_is_cancelled_before_the_verdict_serves_nothing(validated, report):
    run, reports = planted_run(validated), count(1)
    with pytest.raises(jobs.Cancelled), jobs.in_this_process(validated, "guard", silent, run=run.id) as progress:

        def cancelling(share, step):
            if next(reports) == report:
                jobs.cancel(validated, jobs.open_jobs(validated)[0].id)
            progress(share, step)

        guard_run(validated, run, progress=cancelling)
    assert served_run(validated).id == 1 and run.id not in verdicts_of(validated)


def test_the_served_run_scores_only_the_new_validation_samples_for_the_guard(validated):
    logs = [Dialogue([Turn(f"第{at}句")], f"log{at}", "train") for at in range(7)]
    import_dialogues(validated.store, "default", [("logs", logs)])
    run = guard_run(
        validated, chosen_run(validated, import_model(validated.store, "default", model_file(validated.store, 1), "m"))
    )
    covered = coverage_of(validated, chosen_run(validated, 1))
    assert run.served and (covered.labelled["val"].missing, covered.all.missing) == (0, 7)
