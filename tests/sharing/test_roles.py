"""Roles hold where data is read and written, whatever a page offers."""

import io
from datetime import timedelta

import pytest

from db.data import intents, pins, slices
from db.data.datasets import dataset_named
from db.data.deleting import delete_dataset
from db.data.lexicons import save_lexicons
from db.importing import import_dialogues
from db.labelling import actions, labels, reservations
from db.labelling.actions import Action
from db.labelling.queues import Queue
from db.labelling.settings import Settings, save_settings
from db.models import predictions, runs
from db.queries.counts import dataset_size
from db.queries.filtering import Filter
from db.workspace import accounts
from db.workspace.access import ROLES, Forbidden, SignedOut
from db.workspace.jobs import recent_jobs
from db.workspace.restoring import restore
from gisnn.dialogue import Turn
from tests.contents import FIXTURES, contents
from tests.sharing.conftest import PASSWORD
from tests.toy import toy_dialogues
from web.admission import visited_store
from workflows import jobs
from workflows.data import transfer, typed
from workflows.demo.demo_run import DemoRun
from workflows.demo.report import report
from workflows.labelling import exchange
from workflows.models.runs import export_model, import_model
from workflows.serving import cases, guard
from workflows.serving.threshold import save_threshold
from workflows.tasks import keep_analysed, keep_scored


def annotators_work(dataset, name):
    serving = exchange.serving_for(dataset, None, name, Queue())
    return [
        lambda: labels.record(dataset, 1, "call", annotator=name),
        lambda: labels.undo(dataset, 1, annotator=name),
        lambda: actions.mend(dataset, 1, "唱首歌", annotator=name),
        lambda: exchange.exchange(serving, exchange.Request()),
        lambda: reservations.release(serving),
        lambda: intents.add(dataset, "new"),
        lambda: typed.add_dialogue(dataset.store, "default", ["你好"]),
    ]


def admins_work(dataset, run):
    store = dataset.store
    return [
        lambda: import_dialogues(store, "default", [("more", toy_dialogues(3, 5))]),
        lambda: typed.add_dialogue(store, "another", ["你好"]),
        lambda: jobs.start(dataset, "train"),
        lambda: jobs.cancel(dataset, 1),
        lambda: predictions.activate(dataset, run.id),
        lambda: predictions.delete_run(dataset, run.id),
        lambda: guard.serve(dataset, run.id),
        lambda: save_threshold(dataset, run, 0.5),
        lambda: cases.add_sample_case(dataset, 1),
        lambda: cases.add_typed_case(dataset, [Turn("你好")], "call"),
        lambda: cases.export_cases(dataset),
        lambda: cases.remove_case(dataset, 1),
        lambda: predictions.note(dataset, run, analysed=None),
        lambda: import_model(store, "default", b"", "file"),
        lambda: export_model(dataset, run),
        lambda: transfer.export(dataset, "native"),
        lambda: transfer.export_log(dataset, "csv"),
        lambda: save_lexicons(dataset, {"songs": ["父亲"]}),
        lambda: save_settings(dataset, Settings()),
        lambda: intents.rename(dataset, "call", "phone"),
        lambda: intents.merge(dataset, "call", "music"),
        lambda: intents.archive(dataset, "call"),
        lambda: pins.add_pin(dataset, [[Turn("你好")]], ""),
        lambda: pins.remove_pin(dataset, 1),
        lambda: slices.save_slice(dataset, "some", Filter(text="歌")),
        lambda: accounts.set_role(store, "viewer", "admin"),
        lambda: restore(store, FIXTURES / "workspace-0004.sqlite"),
        lambda: delete_dataset(dataset),
    ]


@pytest.mark.parametrize("role", ROLES[:2])
def test_what_a_role_may_not_do_is_refused_and_changes_nothing(role, trained, visit):
    dataset = dataset_named(visit(role), "default")
    before = contents(trained.store)
    for work in admins_work(dataset, runs.chosen_run(dataset)) + annotators_work(dataset, role) * (role == "viewer"):
        with pytest.raises(Forbidden, match=r"Only an admin|A viewer"):
            work()
    assert contents(trained.store) == before


@pytest.mark.both_databases
def test_an_annotator_labels_under_their_own_name_alone(toy, visit):
    dataset = dataset_named(visit("annotator"), "default")
    for work in annotators_work(dataset, "annotator"):
        work()
    with pytest.raises(Forbidden, match="the name that you signed in with"):
        actions.apply(dataset, [Action("label", "admin", item=2, turn=2, text="call")])
    assert [entry.annotator for entry in labels.log(toy) if entry.source == "person"] == ["annotator"]
    assert exchange.outbox_name(dataset) != exchange.outbox_name(dataset_named(visit("admin"), "default"))


def test_a_viewer_gets_the_report_and_starts_no_work(trained, visit):
    import_dialogues(trained.store, "default", [("unscored", toy_dialogues(153)[150:])])
    dataset = dataset_named(visit("viewer"), "default")
    before, run = contents(trained.store), runs.chosen_run(dataset)
    keep_scored(dataset, run)
    keep_analysed(dataset, run)
    assert b"<html" in report(DemoRun(dataset, run), "en")
    assert (contents(trained.store), recent_jobs(trained)) == (before, [])


@pytest.mark.parametrize(
    ("change", "refusal"),
    [
        (lambda store, own: accounts.set_role(store, "admin", "viewer"), "A viewer"),
        (lambda store, own: accounts.set_password(store, "admin", "another one"), "signed out"),
        (lambda store, own: accounts.sign_out(own), "signed out"),
        (lambda store, own: [accounts.remove(store, name) for name in ROLES], "signed out"),
    ],
)
@pytest.mark.both_databases
def test_a_change_of_account_reaches_a_page_that_is_open(change, refusal, toy, visit):
    dataset = dataset_named(visit("admin"), "default")
    change(toy.store, dataset.store)
    with pytest.raises(Forbidden, match=refusal):
        labels.record(dataset, 1, "call", annotator="admin")


@pytest.mark.both_databases
def test_the_first_account_ends_reading_without_one(toy, monkeypatch):
    monkeypatch.setattr("db.workspace.store._TRUSTED_SECONDS", 0)
    dataset = dataset_named(toy.store.visited_by(None), "default")
    accounts.add(toy.store, "ann", "admin", PASSWORD)
    for work in (
        lambda: dataset_size(dataset),
        lambda: toy.store.visited_by(None),
        lambda: toy.store.visited_by("guess"),
    ):
        with pytest.raises(SignedOut):
            work()


def test_a_page_that_has_not_been_admitted_gets_nothing():
    with pytest.raises(Forbidden, match="Start the app with"):
        visited_store(None)


def test_a_sign_in_expires(store, visit, monkeypatch):
    monkeypatch.setattr(accounts, "SIGNED_IN_FOR", timedelta(seconds=-1))
    with pytest.raises(SignedOut):
        visit("admin")


@pytest.mark.both_databases
def test_accounts_by_command(store, gisnn, monkeypatch):
    def with_password(password, *arguments):
        monkeypatch.setattr("sys.stdin", io.StringIO(f"{password}\r\n"))
        return gisnn("user", *arguments)

    assert "8 to 1,000 characters, not 5" in with_password("short", "add", "张三").err
    assert with_password(PASSWORD, "add", "张三", "--role", "annotator").code == 0
    assert "already an account" in with_password(PASSWORD, "add", " 张三 ").err
    assert gisnn("user", "add", "x", "--role", "boss").code == 2
    assert [accounts.sign_in(store, name, "wrong") for name in ("张三", "nobody", "\0")] == [None] * 3
    first, second = (gisnn("user", "token", "张三").out.strip() for _ in range(2))
    gisnn("user", "role", "张三", "admin")
    assert with_password("ｎｅｗ password", "password", "张三").code == 0
    assert accounts.sign_in(store, "张三", "new password")
    assert store.visited_by(second).visitor.role == "admin"
    with pytest.raises(SignedOut):
        store.visited_by(first)
    stored = repr(contents(store))
    assert ("$argon2id$" in stored, "new password" in stored, second in stored) == (True, False, False)
    assert "| 张三 | admin | yes" in gisnn("user", "list").out
    assert "no account 'x'" in gisnn("user", "remove", "x").err
    assert "the last account" in gisnn("user", "remove", "张三").err
