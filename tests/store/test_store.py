import sqlite3
from concurrent.futures import ThreadPoolExecutor

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy.exc import IntegrityError

from db.data.datasets import all_datasets
from db.data.dialogues import dialogue_named
from db.labelling import labels
from db.workspace.store import Store
from gisnn.errors import InputError
from tests.contents import metadata


@pytest.mark.filterwarnings("ignore:.*expression-based index")
@pytest.mark.both_databases
def test_the_migrations_build_the_schema(store):
    with store.read() as connection:
        context = MigrationContext.configure(connection, opts={"version_table": "gisnn_version"})
        assert compare_metadata(context, metadata) == []


@pytest.mark.only_on("sqlite")
def test_a_file_is_safe_against_power_loss_and_checks_its_keys(store):
    with store.read() as connection:
        names = ("journal_mode", "foreign_keys", "synchronous")
        assert [connection.exec_driver_sql(f"PRAGMA {name}").scalar() for name in names] == ["wal", 1, 2]


@pytest.mark.only_on("sqlite")
def test_a_workspace_is_a_path_or_a_url(toy):
    assert [one.name for one in all_datasets(Store(f"sqlite:///{toy.store.backend.path}"))] == ["default"]


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("CREATE TABLE mine (x)", "another program's database"),
        ("CREATE TABLE gisnn_version (version_num); INSERT INTO gisnn_version VALUES ('9999')", "newer gisnn"),
        (None, "cannot be used: file is not a database"),
    ],
)
def test_a_file_that_is_not_ours_is_refused_untouched(script, message, tmp_path):
    path = tmp_path / "other.db"
    if script:
        sqlite3.connect(path).executescript(script).connection.close()
    else:
        path.write_text("text,intent\n" * 50)
    before = path.read_bytes()
    with pytest.raises(InputError, match=message):
        Store(path)
    assert path.read_bytes() == before


@pytest.mark.parametrize("statement", ["UPDATE labels SET intent_id = 1", "DELETE FROM labels"])
@pytest.mark.both_databases
def test_the_label_log_is_append_only(statement, toy):
    with pytest.raises(IntegrityError, match="append-only"), toy.store.write() as connection:
        connection.exec_driver_sql(statement)


@pytest.mark.both_databases
def test_writers_in_several_threads_lose_nothing_and_repeat_nothing(toy):
    turn = dialogue_named(toy, "d0").turn_ids[0]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: labels.record(toy, turn, "call", annotator="a", event=f"e{n // 2}"), range(60)))
    assert len(labels.log(toy, turn)) == 1 + 30
