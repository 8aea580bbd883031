"""Tests the plan on the Errors page and in the report: what it says of each fix, its one click, and the real gain."""

import pytest
from markupsafe import Markup

from db.data import intents
from db.data.datasets import intent_ids
from db.fixes.records import Proposal, Source
from db.fixes.storing import NewFix, save_plan
from db.models import predictions
from db.models.runs import active_run
from db.queries import samples
from db.queries.filtering import Filter
from db.workspace import accounts
from tests.headless import HeadlessPage
from tests.outside_runs import add_file_run
from tests.planted import sample_of
from tests.sharing.conftest import PASSWORD, add_team
from workflows.demo.demo_run import DemoRun
from workflows.demo.report import report
from workflows.fixes.plans import plan_of
from workflows.models.training import train_run


@pytest.fixture
def planned(analysed):
    """Stores a plan with a fix of each verdict, and gives their ids. The first corrects the planted training label."""
    run, ids = active_run(analysed), intent_ids(analysed)
    errors = [(one.turn_id, ids[one.label]) for one in samples.find(analysed, run, Filter(splits=("val",)), limit=5)]
    work = [(sample_of(analysed, "mislabelled-train").turn_id, ids["music"], ids["weather"])]

    def tried(action, effort, gain, **fields):
        return Proposal(action, effort, trial="applied", gain=gain, low=gain - 0.004, high=gain + 0.004, **fields)

    fixes = [
        NewFix([ids["music"], ids["weather"]], tried("relabel", 1, 0.012, phrase="<i>雨", applies=True), errors, work),
        NewFix([ids["call"]], tried("add_examples", 20, 0.002), errors[:3], []),
        NewFix([], Proposal("add_list", 1, ceiling=0.05), errors[:2], []),
        NewFix([ids["call"], ids["music"]], tried("merge", 1, -0.001), errors[:1], []),
    ]
    save_plan(analysed, run.id, Source(label_mark=run.label_mark, turn_mark=run.turn_mark), fixes)
    return [fix.id for fix in plan_of(analysed, run).fixes]


def test_each_fix_says_what_it_buys_and_lists_what_it_aims_at_outside_the_test_split(analysed, planned, monkeypatch):
    page = HeadlessPage(analysed.store, "/errors", monkeypatch)
    for said in ("“<i>雨”", "+1.20 +0.80 to +1.60", "+0.20 −0.20 to +0.60 may buy nothing", "≤ 5.0"):
        assert said in page.text
    assert "Buys nothing" not in page.text
    for query, size in ((f"fix={planned[0]}", 5), (f"fix={planned[1]}", 3), (f"fix_work={planned[0]}", 1)):
        page.pick(query)
        assert page.found == size
    opened = [(target, query["doing"]) for label, target, query in page.links if label == "Open"]
    assert opened == [("pages/label.py", str(planned[1])), ("pages/models.py", str(planned[2]))]
    assert "Upload a list" in HeadlessPage(analysed.store, f"/models?doing={planned[2]}", monkeypatch).text
    assert "Buys nothing" in HeadlessPage(analysed.store, f"/errors?fix={planned[3]}", monkeypatch).text


def test_a_click_applies_a_fix_another_undoes_it_and_a_retraining_gives_the_real_gain(analysed, planned, monkeypatch):
    page, first = HeadlessPage(analysed.store, "/errors", monkeypatch), active_run(analysed)
    for button, label in (("Apply", "weather"), ("Undo", "music"), ("Apply", "weather")):
        page.press(button)
        assert sample_of(analysed, "mislabelled-train").label == label
        assert ("Retrain" in page.buttons) == (button == "Apply")
    page.press("Retrain")
    assert page.jobs[-1] == "train"
    second = train_run(analysed)
    real = f"Real gain, from run {first.id} to run {second.id}: Validation"
    page = HeadlessPage(analysed.store, "/errors", monkeypatch)
    assert real in page.text and "+0.80 to +1.60" in page.text and "Retrain" not in page.buttons
    written = Markup(report(DemoRun(analysed, second), "en").decode()).striptags()
    assert all(said in written for said in (real, "+0.80 to +1.60", "Buys nothing", "Share of errors"))


def test_only_an_admin_is_offered_the_buttons_and_a_viewer_no_work(analysed, planned, monkeypatch):
    add_team(analysed.store)
    for role, offered in (("viewer", []), ("annotator", ["pages/label.py"] * 2)):
        token = accounts.sign_in(analysed.store, role, PASSWORD)
        page = HeadlessPage(analysed.store, "/errors", monkeypatch, token)
        assert "+1.2" in page.text and "Apply" not in page.buttons
        assert [target for label, target, _query in page.links if label == "Open"] == offered
        assert (
            "Duplicates across splits" in HeadlessPage(analysed.store, "/errors?view=dataset", monkeypatch, token).text
        )


def test_an_outside_run_is_not_shown_the_plan_of_another_model(analysed, planned, monkeypatch):
    run = add_file_run(analysed, activate=False)
    page = HeadlessPage(analysed.store, f"/errors?run={run.id}", monkeypatch)
    assert "There is no plan for this run" in page.text and "+1.20" not in page.text
    assert "+1.20" not in report(DemoRun(analysed, run), "en").decode()


def test_the_plan_follows_a_rename_and_outlasts_a_merge_and_its_run(analysed, planned, monkeypatch):
    first = active_run(analysed)
    intents.rename(analysed, "call", "phone")
    assert "Add 20 examples of phone" in HeadlessPage(analysed.store, "/errors", monkeypatch).text
    intents.merge(analysed, "phone", "music")
    train_run(analysed, "linear")
    predictions.delete_run(analysed, first.id)
    page = HeadlessPage(analysed.store, f"/errors?run={first.id}&fix={planned[0]}", monkeypatch)
    assert "Add 20 examples of music" in page.text and page.found == 5
