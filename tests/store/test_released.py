"""What released versions stored opens whole."""

import json
import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from zipfile import ZipFile

import pytest

from db.data.datasets import dataset_named
from db.data.pins import all_pins
from db.data.slices import saved_slices
from db.labelling import labels
from db.models.runs import all_runs, chosen_run
from db.queries import samples
from db.queries.filtering import Filter
from db.queries.freshness import lag_of
from db.queries.scans import unscored_after
from db.workspace.migrating import HEAD
from db.workspace.store import Store
from gisnn import load
from gisnn.inference.model_file import FORMAT
from tests.contents import FIXTURES
from tests.sounds import wav
from workflows.models.runs import model_of

WORKSPACES = sorted(FIXTURES.glob("workspace-*.sqlite"))
DERIVED = ("fingerprint", "named_fingerprint")  # hashes of the turns, which other keys have replaced
MOVED = {
    "labels": "(SELECT *, basis AS role FROM labels)",
    "holds": "(SELECT *, reservation AS hand FROM reservations)",
    "predictions": "(SELECT * FROM predictions p LEFT JOIN evidence e ON e.turn_id = p.turn_id AND p.run_id = 2)",
}
OLDEST = WORKSPACES[0]


def rows(path, like=None):
    """By table, in the columns that the file `like` has. What has since been renamed or moved is found where it is."""
    with closing(sqlite3.connect(f"file:{like or path}?mode=ro&immutable=1", uri=True)) as old:
        tables = [name for (name,) in old.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
        columns = {
            name: [one[0] for one in old.execute(f"SELECT * FROM {name}").description if one[0] not in DERIVED]
            for name in tables
        }
    with closing(sqlite3.connect(path if like else f"file:{path}?mode=ro&immutable=1", uri=True)) as connection:
        now = {name for (name,) in connection.execute("SELECT name FROM sqlite_master")}
        places = MOVED if "evidence" in now and "evidence" not in tables else {}
        return {
            table: sorted(connection.execute(f"SELECT {', '.join(names)} FROM {places.get(table, table)}"), key=repr)
            for table, names in columns.items()
            if table not in ("gisnn_version", "sqlite_sequence")
        }


def as_judged(path):
    """An export's dialogues. 0.2.0 wrote a training sample's out-of-fold answer in the place of the run's own."""
    dialogues = [json.loads(line) for line in path.read_text("utf-8").splitlines()]
    for turn in (turn for one in dialogues for turn in one["turns"] if "out_of_fold" in turn):
        turn |= {"predicted": turn.pop("out_of_fold"), "confidence": turn.pop("out_of_fold_confidence")}
    dialogues[0].pop("_intents", None)  # Earlier releases left out topics and display names.
    return dialogues


def test_todays_formats_have_their_fixtures():
    assert (FIXTURES / f"workspace-{HEAD}.sqlite").exists()
    assert (FIXTURES / f"model-{FORMAT}.safetensors").exists()


@pytest.mark.parametrize("fixture", WORKSPACES, ids=lambda path: path.stem)
def test_a_workspace_keeps_every_row_and_is_backed_up_before_it_is_upgraded(fixture, tmp_path):
    path = shutil.copy(fixture, tmp_path / "old.db")
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda _: Store(path).close(), range(3)))
    assert rows(path, like=fixture) == rows(fixture)
    backups = list(tmp_path.glob("old.db-backups/*"))
    assert [rows(one) for one in backups] == [rows(fixture)] * (HEAD not in fixture.name)
    with closing(sqlite3.connect(path)) as connection:
        assert connection.execute("PRAGMA foreign_key_check").fetchall() == []


@pytest.mark.parametrize("fixture", WORKSPACES, ids=lambda path: path.stem)
@pytest.mark.both_databases
def test_a_restored_workspace_gives_what_it_gave_and_takes_more(fixture, store, gisnn, tmp_path):
    saved = shutil.copy(fixture, tmp_path / "backup")
    assert gisnn("restore", saved).out == "Restored: 'default', '其他'.\n"
    assert saved.read_bytes() == fixture.read_bytes()
    assert gisnn("export", tmp_path / "out.jsonl", "--predictions").code == 0
    assert as_judged(tmp_path / "out.jsonl") == as_judged(fixture.with_suffix(".jsonl"))
    dataset = dataset_named(store, "default")
    assert ([pin.caption for pin in all_pins(dataset)], [one.name for one in saved_slices(dataset)]) == (
        ["看这里"],
        ["歌"],
    )
    assert gisnn("explain", "放一首歌", "父亲", "--json").lines[0]["intent"] == "music"
    assert gisnn("label", "d5", 0, "song").code == 0
    assert labels.log(dataset)[-1].intent == "music"
    following = all_runs(dataset)[0].id + 1
    assert gisnn("train", "--model", "linear").out.startswith(f"Run {following}")


def test_encoders_cases_and_outside_runs_of_a_restored_workspace_work(store, gisnn):
    pytest.importorskip("transformers")
    gisnn("restore", FIXTURES / "workspace-0017.sqlite")
    dataset = dataset_named(store, "default")
    outside, fine_tuned, frozen, served, _linear = all_runs(dataset)
    assert (served.served, served.about.threshold, outside.about.outputs) == (True, 0.6, ["music", "phone"])
    for run in (fine_tuned, frozen):
        (stored,) = samples.find(dataset, run, Filter(splits=("test",)), limit=1)
        now = model_of(dataset, run).predict([stored.text])
        assert now.probabilities[stored.answer] == pytest.approx(stored.confidence, abs=0.02)
        assert model_of(dataset, run).predict(["打个电话吧", "父亲"]).intent == "call"
    assert gisnn("check").code == 0


def test_clips_groups_and_bulk_actions_of_a_restored_workspace_work(store, gisnn, tmp_path):
    gisnn("restore", FIXTURES / "workspace-0022.sqlite")
    assert [one["state"] for one in gisnn("discover", "--done", "--json").lines] == ["accepted", "dismissed"]
    assert "Labels taken back: 28" in gisnn("discover", "--undo", 1, "--annotator", "甲").err
    assert gisnn("export", tmp_path / "all.zip").code == 0
    with ZipFile(tmp_path / "all.zip") as archive:
        assert [archive.read(name) for name in ("0.wav", "1.wav")] == [wav(440), wav(880)]


@pytest.mark.parametrize("fixture", sorted(FIXTURES.glob("model-*.safetensors")), ids=lambda path: path.stem)
def test_a_model_file_answers_as_it_did(fixture):
    model = load(fixture, device="cpu")
    for before in json.loads(fixture.with_suffix(".json").read_bytes()):
        now = model.predict(before["turns"])
        assert now.probabilities == pytest.approx(before["probabilities"], abs=1e-4)
        assert (now.gate, now.shift) == pytest.approx((before["gate"], before["shift"]), abs=1e-4)


@pytest.mark.both_databases
def test_an_old_workspace_knows_its_dialogues_again_and_is_one_import(store, gisnn):
    gisnn("restore", FIXTURES / "workspace-0005.sqlite")
    assert gisnn("import", FIXTURES / "workspace-0005.jsonl").out == "Added 0 dialogues; 95 already there; 0 refused.\n"
    assert [(one["file"], one["dialogues"]) for one in gisnn("imports", "--json").lines] == [(None, 95)]


def test_a_sample_that_an_old_run_had_missed_is_scored_after_the_upgrade(tmp_path):
    with closing(sqlite3.connect(shutil.copy(OLDEST, tmp_path / "workspace.db"))) as connection, connection:
        connection.execute("DELETE FROM predictions WHERE turn_id = 17")
    with closing(Store(tmp_path / "workspace.db")) as store:
        dataset = dataset_named(store, "default")
        assert unscored_after(dataset, chosen_run(dataset)) == 16


def test_old_runs_get_their_capabilities_and_their_analysis_stays_current(store, gisnn):
    gisnn("restore", FIXTURES / "workspace-0005.sqlite")
    dataset = dataset_named(store, "default")
    default, linear = all_runs(dataset)
    assert [run.capabilities for run in (default, linear)] == [
        model_of(dataset, run).capabilities for run in (default, linear)
    ]
    assert (default.capabilities.gate, default.capabilities.gate_follows_topics) == (True, False)
    assert (default.evidence.run, default.evidence.mapped, default.about.analysed.share) == (2, True, 1)
    assert [lag_of(dataset, run).analysis for run in (default, linear)] == ["current", "inherited"]


def test_loading_a_model_does_not_import_torchs_compiler():
    """That import would add most of a second to every command that loads a model."""
    program = "import sys, gisnn; gisnn.load(sys.argv[1], device='cpu'); print('torch._dynamo' in sys.modules)"
    command = [sys.executable, "-c", program, FIXTURES / f"model-{FORMAT}.safetensors"]
    assert subprocess.run(command, capture_output=True, text=True, cwd=FIXTURES.parents[1]).stdout == "False\n"
