"""Tests what only a server can get wrong. The tests that are marked `both_databases` run the queries on it."""

import psycopg
import pytest

from db.labelling import labels
from db.queries.counts import dataset_size
from db.workspace.jobs import open_jobs
from tests.postgresql import PASSWORD, free_port
from tests.store.test_jobs import workers
from workflows import jobs

pytestmark = pytest.mark.only_on("postgresql")


def test_a_bad_address_is_explained_without_its_password(postgresql, gisnn):
    good = postgresql.url("postgres")
    for url, cause in [
        (good.replace(str(postgresql.port), str(free_port())), "Connection refused"),
        (good.replace("word", "wordy"), "password authentication failed"),
        (postgresql.url("absent"), 'database "absent" does not exist'),
        (good.replace(str(postgresql.port), "port"), "neither a path nor a database address"),
        (good.replace("postgresql", "mysql"), "SQLite or PostgreSQL"),
    ]:
        done = gisnn("datasets", "--db", url)
        assert (done.code, cause in done.err, "p%40ss" in done.err or PASSWORD in done.err) == (1, True, False)


def test_a_database_that_cannot_hold_chinese_or_is_in_use_is_refused(postgresql, workspace, gisnn):
    with postgresql.database("ENCODING LATIN1 TEMPLATE template0") as url:
        assert "is in LATIN1" in gisnn("datasets", "--db", url).err
    with psycopg.connect(workspace) as connection:
        connection.execute("CREATE TABLE mine (x int)")
    assert "another program's database" in gisnn("datasets").err


def test_work_goes_on_after_the_server_has_crashed(toy, postgresql):
    labels.record(toy, 1, "before", annotator="ann", new_intent=True)
    postgresql.control("restart")
    labels.record(toy, 2, "after", annotator="ann", new_intent=True)
    assert dataset_size(toy).corrected == 2


def test_a_background_job_does_not_show_the_password_to_other_users(toy):
    jobs.start(toy, "train", model="default", epochs=100_000)
    [worker] = workers()
    assert "p%40ss" not in " ".join(worker.cmdline())
    jobs.cancel(toy, open_jobs(toy)[0].id)
    worker.wait(60)
