"""Tests where each view of the errors is, that release 0.4.0's addresses lead there, and what a run cannot show."""

import pytest

from db.data.datasets import dataset_named
from db.importing import import_dialogues
from db.models import predictions, runs
from db.queries import samples
from db.queries.filtering import Filter, intents_named
from gisnn.dialogue import Dialogue
from tests.headless import HeadlessPage
from tests.outside_runs import add_file_run
from tests.toy import toy_dialogues
from workflows.models.training import train_run

TEST = {"splits": ("test",), "scored": True}


def test_every_old_address_shows_its_view_and_lists_what_it_did(analysed, monkeypatch):
    run, call, music = runs.active_run(analysed), *(intents_named(analysed, [name]) for name in ("call", "music"))
    other = add_file_run(analysed, activate=False).id
    old = {  # the query: the tab, a part of the view, and the list
        "kind=needs_context&outcome=right&split=all": (
            "causes",
            "Share of errors",
            Filter(outcome="right", kinds=("needs_context",), scored=True),
        ),
        "view=causes&label=weather&outcome=wrong": (
            "causes",
            "Wrong: ",
            Filter(outcome="wrong", labels=intents_named(analysed, ["weather"]), **TEST),
        ),
        "view=labels&twins=unreviewed": ("labels", "Suspect labels", Filter(twins="unreviewed", labelled=True)),
        "view=confusions&label=call&predicted=call": (
            "intents",
            "Taken for",
            Filter(labels=call, predicted=call, **TEST),
        ),
        "view=intents&label=music&split=val": ("intents", "Recall", Filter(labels=music, splits=("val",), scored=True)),
        "view=confidence&confidence=0.9&confidence=1": ("slices", "Calibration", Filter(confidence=(0.9, 1), **TEST)),
        "view=gate&gate=0.5&gate=1": ("context", "By outcome", Filter(gate=(0.5, 1), gated=True, **TEST)),
        "view=transitions&before=call": ("context", "Previous intent", Filter(before=call, **TEST)),
        "view=map&label=call": ("intents", "read alike", Filter(labels=call, **TEST)),
        "view=slices&length=1&length=2": ("slices", "save a filter", Filter(length=(1, 2), scored=True)),
        "view=behaviour&depth=0&depth=0": ("slices", "Pass rates", Filter(depth=(0, 0), labelled=True)),
        f"view=compare&run={run.id}&against={other}&fixed_since={other}&split=val": (
            "compare",
            "that both have answered",
            Filter(fixed_since=other, splits=("val",)),
        ),
        "view=dataset&twins=trained": ("warnings", "Duplicates across splits", Filter(twins="trained", labelled=True)),
    }
    for query, (tab, part, listed) in old.items():
        page = HeadlessPage(analysed.store, f"/errors?{query}", monkeypatch)
        assert (page.switch("view") or page.switch("tab")).value == tab, query
        assert part in page.text, query
        assert page.found == samples.count(analysed, run, listed) > 0, query


def test_the_old_address_of_slots_leads_to_their_scores(slotted, monkeypatch):
    page = HeadlessPage(slotted.store, "/errors?view=intents&by=slot&slots_judged=True", monkeypatch)
    assert (page.switch("view").value, page.switch("part").value) == ("intents", "slots")
    assert "Slot F1" in page.text
    listed = Filter(slots_judged=True, splits=("test",))
    assert page.found == samples.count(slotted, runs.active_run(slotted), listed) > 0


def test_a_change_of_view_keeps_the_scope_and_drops_what_was_picked(analysed, monkeypatch):
    page = HeadlessPage(analysed.store, "/errors?split=val&label=call&kind=needs_context&outcome=right", monkeypatch)
    assert page.switch("view").options == ["Fix first", "Context", "Labels", "Intents", "Slices"]
    page.choose("view", "context")
    page.choose("part", "gate")
    assert page.app.query_params.keys() == {"dataset", "run", "view", "split", "label_id"}


def test_context_says_what_the_run_did_with_the_history_and_offers_the_four_models(analysed, monkeypatch):
    predictions.delete_run(analysed, next(run.id for run in runs.all_runs(analysed) if run.model == "isnn"))
    page = HeadlessPage(analysed.store, "/errors?view=context", monkeypatch)
    page.pick("history=used")
    used = samples.count(analysed, runs.active_run(analysed), Filter(history="used", **TEST))
    assert page.found == used > 0 and f"{used}Used the history" in page.text
    assert "table_4" not in page.jobs
    page.press("Train them")
    assert page.jobs[-1] == "table_4"


def test_single_turns_have_no_context_and_warnings_need_no_run(store, monkeypatch):
    single = [Dialogue(one.turns[:1], split=one.split) for one in toy_dialogues(40)]
    import_dialogues(store, "default", [("single", single)])
    assert "Rare intents" in HeadlessPage(store, "/data?tab=warnings&split=test", monkeypatch).text
    train_run(dataset_named(store, "default"), "linear")
    page = HeadlessPage(store, "/errors?view=intents", monkeypatch)
    assert page.switch("view").options == ["Fix first", "Labels", "Intents", "Slices"]
    assert page.switch("part").options == ["Scores", "Confusions", "Map"]
    assert HeadlessPage(store, "/models", monkeypatch).switch("tab") is None


@pytest.mark.both_databases
def test_a_file_of_predictions_shows_what_it_can_and_says_what_it_cannot(analysed, monkeypatch):
    run = add_file_run(analysed, confidence=False, splits=["test"])
    lines = {
        "causes": "Wrong: ",
        "context": "This run cannot be asked without the history",
        "gate": "This run has no gate.",
        "intents": "Recall",
        "slices": "This run gives no confidence. This run cannot be called, so it has no behavioural tests.",
        "confidence": "This run gives no confidence.",
        "causes&split=all": "Training: Its scores cover 0 of",
        "compare&split=all": "Labelled samples that one of them has not answered, which are left out: 40.",
    }
    for view, line in lines.items():
        page = HeadlessPage(analysed.store, f"/errors?view={view}&run={run.id}", monkeypatch)
        assert line in page.text, view
        assert "Calibration" not in page.text and "Gate value" not in page.text, view
