"""kill -9, a full disk, a damaged file and a training that dies: each leaves the workspace as it was."""

import os
import shutil
import signal
import sys
import time
from contextlib import closing, suppress
from itertools import cycle
from multiprocessing import Pipe
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import pytest
import torch
from sqlalchemy import Engine, event

from db.backends.base import Backend
from db.data.datasets import dataset_named
from db.data.dialogues import dialogue_named
from db.labelling import labels
from db.models.runs import all_runs
from db.workspace.jobs import recent_jobs
from db.workspace.migrating import back_up
from db.workspace.store import Store
from gisnn.dialogue import Dialogue, Turn
from gisnn.formats import write
from tests.contents import FIXTURES, contents
from tests.forking import Forked, command
from tests.store.test_jobs import wait_for
from tests.store.test_released import OLDEST, rows
from workflows.workspace import open_store

resource = pytest.importorskip("resource")


def _die_at(words, *arguments):
    def check(done):
        if words in done:
            os.kill(os.getpid(), signal.SIGKILL)

    def insert_rows(*given, insert=Backend.insert_rows):
        insert(*given)
        check(f"rows of {given[2].name}")

    event.listen(Engine, "after_cursor_execute", lambda _connection, _cursor, sql, *_: check(sql))
    Backend.insert_rows = insert_rows
    command(*arguments)


def _fill_the_disk(room, *arguments):
    sys.dont_write_bytecode = True
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
    command(*arguments)


def _label_for_ever(acknowledgements):
    dataset = dataset_named(open_store(), "default")
    for intent in cycle(["call", "music"]):
        labels.record(dataset, 1, intent, annotator="ann")
        acknowledgements.send(intent)


def ended(work, *arguments):
    """Gives the exit code and the output of a process that does the work."""
    with TemporaryDirectory() as folder:
        log = Path(folder, "log")
        return Forked(work, *arguments, log=log).wait(), log.read_text()


def killed_at(words, *arguments):
    """Runs a command, and kills it just after the first statement that holds the words."""
    code, output = ended(_die_at, words, *arguments)
    assert code == -signal.SIGKILL, output


def on_a_full_disk(room, *arguments):
    """Gives the output of a command that fails because no file can grow past `room` bytes."""
    code, output = ended(_fill_the_disk, room, *arguments)
    assert (code, "Traceback" in output) == (1, False), output
    return output


@pytest.fixture
def more(tmp_path):
    dialogues = [Dialogue([Turn(f"第{number}句" * 20, intent="new")]) for number in range(3000)]
    (path := tmp_path / "more.jsonl").write_bytes(write(dialogues, "native").data)
    return path


@pytest.mark.both_databases
def test_kill_during_labelling_loses_no_label_that_was_acknowledged(toy, tmp_path):
    random = Random(0)
    for _ in range(3):
        before = len(labels.log(toy, 1))
        ours, theirs = Pipe(duplex=False)
        with theirs:
            process = Forked(_label_for_ever, theirs, log=tmp_path / "log")
        acknowledged = [ours.recv() for _ in range(random.randrange(5, 40))]
        process.kill()
        with ours, suppress(EOFError):
            while True:
                acknowledged.append(ours.recv())
        process.wait()
        log = labels.log(toy, 1)
        assert len(log) - before - len(acknowledged) in (0, 1)
        assert dialogue_named(toy, "d0").dialogue.turns[0].intent == log[-1].intent


@pytest.mark.both_databases
def test_kill_during_an_import_adds_nothing_and_it_can_be_repeated(toy, more, gisnn):
    before = contents(toy.store)
    killed_at("rows of labels", "import", more)
    assert contents(toy.store) == before
    assert gisnn("import", more).out.startswith("Added 3,000 dialogues")


@pytest.mark.both_databases
def test_kill_while_a_run_is_saved_leaves_the_active_one_and_blocks_nothing(trained, gisnn):
    before = contents(trained.store, besides=["jobs"])
    killed_at("rows of predictions", "train", "--model", "linear")
    assert contents(trained.store, besides=["jobs"]) == before
    wait_for(lambda: "Its process ended" in gisnn("jobs").out)
    assert gisnn("explain", "我想听歌", "父亲", "--json").lines[0]["intent"] == "music"
    assert gisnn("train", "--model", "linear").code == 0


def test_kill_during_a_restore_changes_nothing(toy):
    before = contents(toy.store)
    killed_at("rows of turns", "restore", OLDEST, "--yes")
    assert contents(toy.store) == before


@pytest.mark.only_on("sqlite")
def test_kill_while_sqlite_copies_a_backup_by_itself_changes_nothing(toy, tmp_path):
    saved = back_up(toy.store.backend, tmp_path / "saved")
    labels.record(toy, 1, "call", annotator="ann")
    before = contents(toy.store)
    killed_at("FROM attached.turns", "restore", saved, "--yes")
    assert contents(toy.store) == before


@pytest.mark.parametrize("words", ["CREATE TABLE accounts", "UPDATE gisnn_version"])
def test_kill_during_a_migration_leaves_the_old_version_whole(words, tmp_path):
    path = shutil.copy(OLDEST, tmp_path / "workspace.db")
    killed_at(words, "datasets")
    assert rows(path, like=OLDEST) == rows(OLDEST)
    Store(path).close()
    assert rows(path, like=OLDEST) == rows(OLDEST)
    assert [rows(backup) for backup in tmp_path.glob("*-backups/*")] == [rows(OLDEST)] * 2


def test_kill_while_a_workspace_is_first_made_leaves_one_that_opens(workspace):
    killed_at("CREATE TABLE pins", "datasets")
    with closing(Store(workspace)) as store:
        assert not any(contents(store).values())


@pytest.mark.only_on("sqlite")
def test_a_full_disk_is_named_and_loses_nothing(trained, more, gisnn, tmp_path):
    before = contents(trained.store, besides=["jobs"])
    trained.store.close()  # which empties the write-ahead log
    (earlier := tmp_path / "out" / "earlier.jsonl").parent.mkdir()
    earlier.write_text("yesterday's")
    assert "disk may be full" in on_a_full_disk(200_000, "import", more)
    assert "disk may be full" in on_a_full_disk(200_000, "train", "--from-scratch")
    assert "disk may be full" in on_a_full_disk(200_000, "backup", earlier, "--overwrite")
    assert "earlier.jsonl: File too large" in on_a_full_disk(200_000, "model", "export", earlier, "--overwrite")
    assert [path.read_text() for path in earlier.parent.iterdir()] == ["yesterday's"]
    assert contents(trained.store, besides=["jobs"]) == before
    assert recent_jobs(trained)[0].status == "failed"
    assert gisnn("import", more).code == 0


def test_a_workspace_that_cannot_be_backed_up_is_not_upgraded(tmp_path):
    path = shutil.copy(OLDEST, tmp_path / "workspace.db")
    assert "disk may be full" in on_a_full_disk(100_000, "datasets")
    assert (path.read_bytes(), list(tmp_path.glob("*-backups/*"))) == (OLDEST.read_bytes(), [])


def test_a_truncated_model_file_adds_no_run(trained, gisnn, tmp_path):
    (cut := tmp_path / "cut").write_bytes((FIXTURES / "model-1.safetensors").read_bytes()[:-100])
    before = contents(trained.store)
    assert "is cut short" in gisnn("model", "import", cut).err
    assert contents(trained.store) == before


def test_a_training_out_of_gpu_memory_fails_with_the_cause_and_the_active_run_serves(trained, gisnn, monkeypatch):
    def step(*_arguments):
        raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB.")

    monkeypatch.setattr("gisnn.training.fitting.AdamW.step", step)
    assert "The GPU ran out of memory" in gisnn("train").err
    [job] = recent_jobs(trained)
    assert (job.status, job.step.startswith("The GPU ran out of memory")) == ("failed", True)
    assert [(run.id, run.active) for run in all_runs(trained)] == [(1, True)]
    assert gisnn("explain", "我想听歌", "父亲", "--json").lines[0]["intent"] == "music"


def test_two_trainings_started_at_once_take_turns(toy, gisnn_process):
    both = [gisnn_process("train", "--seed", seed) for seed in (1, 2)]
    while any(process.poll() is None for process in both):
        assert [job.status for job in recent_jobs(toy)].count("running") <= 1
        time.sleep(0.1)
    assert [process.wait() for process in both] == [0, 0]
    assert [run.active for run in all_runs(toy)] == [True, False]
    assert sorted(run.about.seed for run in all_runs(toy)) == [1, 2]
