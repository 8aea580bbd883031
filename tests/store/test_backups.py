import os
import shutil
import sqlite3
import threading
from contextlib import closing
from pathlib import Path
from random import Random

import pytest
from pandas import json_normalize
from pandas.testing import assert_frame_equal
from sqlalchemy import update

from db.backends import SQLite
from db.data.datasets import all_datasets, dataset_named
from db.data.deleting import delete_dataset
from db.data.dialogues import dialogue_named
from db.importing import import_dialogues
from db.labelling import labels
from db.models import runs
from db.schema.workspace import version
from db.workspace import accounts
from db.workspace.access import Forbidden
from db.workspace.checksums import add_checksum
from db.workspace.migrating import back_up
from db.workspace.restoring import restore
from db.workspace.store import Store
from gisnn.errors import InputError
from gisnn.progress import silent
from tests.contents import FIXTURES, contents
from tests.toy import toy_dialogues
from workflows import jobs


def contents_at(location):
    with closing(Store(location)) as store:
        return contents(store)


@pytest.fixture
def full(store):
    restore(store, FIXTURES / "workspace-0004.sqlite")
    return dataset_named(store, "default")


@pytest.mark.both_databases
def test_a_backup_holds_everything_and_only_its_owner_reads_it(full, gisnn):
    accounts.add(full.store, "ann", "admin", "long enough")
    path = Path(gisnn("backup").out.strip())
    assert os.name == "nt" or path.stat().st_mode & 0o777 == 0o600
    assert contents_at(path) == contents(full.store)


@pytest.mark.both_databases
def test_backups_made_while_people_label_are_consistent_and_hold_nobody_up(toy, tmp_path):
    turn, done = dialogue_named(toy, "d0").turn_ids[0], threading.Event()

    def label():
        while not done.is_set():
            for intent in ("call", "music"):
                labels.record(toy, turn, intent, annotator="ann")

    (labelling := threading.Thread(target=label)).start()
    try:
        paths = [back_up(toy.store.backend, tmp_path / f"{at}.backup") for at in range(3)]
    finally:
        done.set()
        labelling.join()
    for path in paths:
        with closing(Store(path)) as copy:
            log = labels.log(saved := dataset_named(copy, "default"), turn)
            assert log == labels.log(toy, turn)[: len(log)]
            assert dialogue_named(saved, "d0").dialogue.turns[0].intent == log[-1].intent
    with toy.store.write():
        assert back_up(toy.store.backend, tmp_path / "during a write").exists()


def test_restoring_asks_first_and_keeps_what_it_replaces(full, gisnn, tmp_path):
    saved, before = tmp_path / "备份 1.db", contents(full.store)
    assert gisnn("backup", saved).code == 0
    assert "already there" in gisnn("backup", saved).err
    gisnn("label", "d5", 0, "later", "--new")
    after = contents(full.store)
    assert "add --yes" in gisnn("restore", saved).err
    assert contents(full.store) == after != before
    kept = gisnn("restore", saved, "--yes").err.partition(" is in ")[2].rstrip(".\n")
    assert (contents(full.store), contents_at(kept)) == (before, after)


@pytest.mark.both_databases
@pytest.mark.parametrize("older", [False, True])
def test_a_backup_with_a_checksum_is_restored_whole_any_number_of_times_and_only_read(older, full, tmp_path):
    with closing(SQLite(Path(shutil.copy(FIXTURES / "workspace-0004.sqlite", tmp_path / "old")))) as old:
        saved = back_up(old if older else full.store.backend, tmp_path / "saved")
    data, before = saved.read_bytes(), contents(full.store)
    for _ in range(2):
        import_dialogues(full.store, "later", [("toy", toy_dialogues(5))])
        restore(full.store, saved)
        assert contents(full.store) == before
    assert (saved.read_bytes(), list(tmp_path.glob("saved*"))) == (data, [saved])


@pytest.mark.both_databases
def test_a_backup_whose_rows_refer_to_nothing_is_refused_whatever_its_checksum(toy, tmp_path):
    saved, before = back_up(toy.store.backend, tmp_path / "saved"), contents(toy.store)
    with closing(sqlite3.connect(saved)) as connection, connection:
        connection.execute("DELETE FROM dialogues WHERE id = 1")
    add_checksum(saved)
    with pytest.raises(InputError, match=r"deleted|foreign key"):
        restore(toy.store, saved)
    assert contents(toy.store) == before


@pytest.mark.both_databases
def test_a_restore_keeps_todays_accounts_and_stops_pages_that_were_open(full, tmp_path):
    store = full.store
    accounts.add(store, "gone", "admin", "long enough")
    saved = back_up(store.backend, tmp_path / "saved")
    accounts.add(store, "ann", "annotator", "long enough")
    accounts.remove(store, "gone")
    token = accounts.sign_in(store, "ann", "long enough")
    open_page = dataset_named(store.visited_by(token), "default")
    restore(store, saved)
    assert [one.name for one in accounts.all_accounts(store)] == ["ann"]
    with pytest.raises(Forbidden, match="restored from a backup"):
        labels.record(open_page, 1, "call", annotator="ann")
    labels.record(dataset_named(store.visited_by(token), "default"), 1, "call", annotator="ann")


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: data[: len(data) // 2], "malformed"),
        (lambda data: b"", "is empty"),
        (lambda data: b"text,intent\n" * 50, "not a database"),
        (lambda data: data.replace(b"0004", b"9999"), "newer gisnn"),
        (None, "No such file"),
    ],
)
def test_a_bad_backup_changes_nothing(damage, message, toy, gisnn, tmp_path):
    path, before = tmp_path / "bad", contents(toy.store)
    if damage:
        path.write_bytes(damage((FIXTURES / "workspace-0004.sqlite").read_bytes()))
    assert message in gisnn("restore", path, "--yes").err
    assert (contents(toy.store), path.exists()) == (before, bool(damage))


def test_a_backup_with_any_bit_flipped_is_refused(toy, tmp_path):
    data, before = back_up(toy.store.backend, tmp_path / "saved").read_bytes(), contents(toy.store)
    random = Random(0)
    for at in [*range(56, 72), data.index("父亲".encode()), *random.sample(range(len(data)), 20)]:
        (path := tmp_path / f"bad-{at}").write_bytes(
            data[:at] + bytes([data[at] ^ 1 << random.randrange(8)]) + data[at + 1 :]
        )
        with pytest.raises(InputError):
            restore(toy.store, path)
    assert contents(toy.store) == before


@pytest.mark.only_on("sqlite")
def test_a_backup_that_has_served_as_a_workspace_can_be_restored(toy, gisnn, tmp_path):
    path = back_up(toy.store.backend, tmp_path / "saved")
    assert gisnn("label", "d0", 0, "call", "--db", path).code == 0
    assert gisnn("restore", path, "--yes").code == 0


def test_a_restore_names_the_accounts_that_it_brings_back(toy, gisnn, tmp_path):
    accounts.add(toy.store, "gone", "admin", "long enough")
    saved = back_up(toy.store.backend, tmp_path / "saved")
    assert "'gone' (admin)" in gisnn("restore", saved, "--db", tmp_path / "new.db").err


@pytest.mark.both_databases
def test_nothing_is_restored_or_deleted_under_a_running_job(toy, gisnn):
    with jobs.in_this_process(toy, "train", silent):
        assert "A job is still working" in gisnn("restore", FIXTURES / "workspace-0004.sqlite", "--yes").err
        assert "A job is still working" in gisnn("datasets", "--delete", "default", "--yes").err


def test_a_mistyped_workspace_is_not_backed_up(gisnn):
    assert "has no dataset. Check --db" in gisnn("backup").err


@pytest.mark.only_on("sqlite")
def test_one_command_copies_a_file_into_postgresql(full, postgresql, gisnn):
    accounts.add(full.store, "ann", "admin", "long enough")
    with postgresql.database() as url:
        done = gisnn("copy", url)
        assert (done.code, "word" in done.out + done.err) == (0, False)
        assert contents_at(url) == contents(full.store)
        copied, own = (json_normalize(gisnn("evaluate", "--json", *db).lines) for db in (["--db", url], []))
        assert_frame_equal(copied, own, check_like=True, rtol=1e-6, atol=1e-12)
        assert "already has datasets" in gisnn("copy", url).err


@pytest.mark.both_databases
def test_a_copy_never_gives_out_an_id_that_a_run_has_seen(toy, gisnn, tmp_path):
    """A run knows the log by its last id, which may have gone with another dataset."""
    import_dialogues(toy.store, "other", [("toy", toy_dialogues(5))])
    gisnn("train", "--model", "linear")
    delete_dataset(dataset_named(toy.store, "other"))
    gisnn("copy", tmp_path / "copy.db")
    gisnn("label", "d0", 0, "new", "--new", "--db", tmp_path / "copy.db")
    with closing(Store(tmp_path / "copy.db")) as store:
        copied = dataset_named(store, "default")
        assert len(runs.changed_since(copied, runs.chosen_run(copied))) == 1


@pytest.mark.both_databases
def test_deleting_a_dataset_asks_first_and_takes_nothing_else(full, gisnn):
    before = contents(full.store)
    assert "Delete 'default', with 95 dialogues" in gisnn("datasets", "--delete", "default").err
    assert contents(full.store) == before
    assert gisnn("datasets", "--delete", "default", "--yes").code == 0
    assert [one.name for one in all_datasets(full.store)] == ["其他"]
    left = {name: len(rows) for name, rows in contents(full.store).items() if rows}
    assert left == {"datasets": 1, "intents": 3, "imports": 1, "dialogues": 4, "turns": 8, "labels": 8}


@pytest.mark.both_databases
def test_a_workspace_that_a_newer_version_has_upgraded_is_refused_even_while_open(toy, gisnn):
    before = contents(toy.store)
    with toy.store.write() as connection:
        connection.execute(update(version).values(version_num="9999"))
    with pytest.raises(InputError, match="newer gisnn"):
        labels.record(toy, 1, "call", annotator="ann")
    assert "newer gisnn" in gisnn("label", "d0", 0, "call").err
    assert contents(toy.store) == before


@pytest.mark.only_on("sqlite")
def test_a_backup_opened_as_a_workspace_lets_readers_and_writers_overlap(toy, tmp_path):
    Store(path := back_up(toy.store.backend, tmp_path / "saved")).close()
    with closing(sqlite3.connect(path)) as connection:
        assert connection.execute("PRAGMA journal_mode").fetchone() == ("wal",)
