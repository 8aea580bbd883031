"""Tests the Models page, and the whole loop from a first start to a retraining."""

import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from db.data.datasets import all_datasets, dataset_named
from db.data.deleting import delete_dataset
from db.data.dialogues import dialogue_named
from db.data.lexicons import lexicon_sizes
from db.importing import import_dialogues
from db.labelling import labels
from db.models import runs
from db.models.runs import all_runs
from db.workspace.jobs import open_jobs, recent_jobs
from db.workspace.store import Store
from tests.browser.driving import GISNN, choose, settle
from tests.planted import said
from tests.store.test_jobs import wait_for
from tests.toy import toy_dialogues
from workflows.models.scoring import scores_of
from workflows.models.training import train_run


def upload(page, name, data):
    settle(page)
    page.locator("input[type=file]").first.set_input_files({"name": name, "mimeType": "text/plain", "buffer": data})


def test_runs_catch_up_with_new_test_samples_and_fit_a_phone(trained, serve, new_page):
    train_run(trained, "linear")
    import_dialogues(trained.store, "default", [("more", [said("x", "test", "打个电话吧:music")])])
    page = new_page(viewport={"width": 390, "height": 800})
    page.goto(f"{serve().url}/models?run=1")
    wait_for(lambda: recent_jobs(trained) and not open_jobs(trained))  # which is slow on a busy machine
    expect(page.get_by_text("Every score is on the same 61 test samples.")).to_be_visible()
    expect(page.locator(".g-runs tbody tr").last).to_contain_text(f"{60 / 61:.3f}")
    expect(page.locator(".g-runs")).not_to_contain_text("Out of date")
    assert [scores_of(trained, run).n for run in runs.all_runs(trained)] == [61, 61]
    expect(page.locator(".g-trust")).to_contain_text("among 61 of the test split")
    helped = runs.chosen_run(trained, 1).about.trust["gate_open"]
    expect(page.locator(".g-trust > div", has_text="The gate is open")).to_contain_text(
        "{hits} of {of}".format(**helped)
    )
    assert all(row.bounding_box()["height"] < 90 for row in page.locator(".g-runs tr").all())


def test_each_name_list_is_taken_once_and_a_deleted_dataset_is_no_crash(trained, serve, page):
    import_dialogues(trained.store, "other", [("toy", toy_dialogues(3))])
    page.goto(f"{serve().url}/models?dataset=default")
    upload(page, "first.txt", "父亲\n".encode())
    expect(page.get_by_text("first: 1 name", exact=True)).to_be_visible()
    page.get_by_role("button", name="Remove").click()
    expect(page.get_by_text("Remove the name list “first”?")).to_be_visible()
    page.get_by_role("button", name="Remove the list").click()
    expect(page.get_by_text("first: 1 name")).to_have_count(0)
    upload(page, "bad.txt", b"\x00\x01\x02")
    expect(page.locator(".g-notice", has_text="bad.txt")).to_be_visible()
    upload(page, "second.txt", "父亲\n母亲\n".encode())
    expect(page.get_by_text("second: 2 names")).to_be_visible()
    assert lexicon_sizes(trained) == {"second": 2}

    settle(page)
    delete_dataset(trained)
    page.get_by_role("button", name="Retrain").click()
    expect(page.locator(".g-notice.g-error").first).to_be_visible()
    expect(page.locator("[data-testid=stException]")).to_have_count(0)
    assert [one.name for one in all_datasets(trained.store)] == ["other"]


@pytest.mark.long
def test_first_start_then_explore_correct_and_retrain(serve, page, workspace, request):
    assert not Path(workspace).exists()
    server = serve(GISNN)
    page.goto(server.url)
    expect(page.get_by_text("The sample is model-written")).to_be_visible()
    expect(page.get_by_text("Training Default").first).to_be_visible()
    expect(page.get_by_role("heading", name="Run 1: Default")).to_be_visible(timeout=300_000)
    expect(page.get_by_role("button", name="Cancel")).to_have_count(1)
    page.get_by_role("button", name="Cancel").click()  # the analysis that follows

    page.get_by_role("link", name="Explore them").click()
    expect(page).to_have_url(re.compile("outcome=wrong"))
    row = page.locator(".g-row").nth(2)
    turn, name = row.get_attribute("data-pick").split(":", 1)
    row.click()
    expect(page).to_have_url(re.compile(f"dialogue={name}"))
    request.addfinalizer((store := Store(workspace)).close)
    dataset = dataset_named(store, "sample")
    stored = dialogue_named(dataset, name)
    said = stored.dialogue.turns[int(turn)]
    expect(page.locator(".g-current .g-bubble")).to_have_text(said.text)

    page.get_by_text("Attribution", exact=True).click()
    expect(page.get_by_text("Integrated gradients converged")).to_be_visible()
    settle(page)
    corrected = page.locator(".g-top > span").first.inner_text()
    choose(page, "Correct the label", corrected)
    expect(page.locator(".g-verdict .g-right")).to_be_visible()
    assert [entry.intent for entry in labels.log(dataset, stored.turn_ids[int(turn)])] == [said.intent, corrected]

    page.reload()
    expect(page.locator(".g-current .g-bubble")).to_have_text(said.text)
    expect(page.locator(".g-verdict .g-right")).to_be_visible()

    page.get_by_role("link", name="Models").click()
    expect(page.get_by_text("Labels changed since run 1: 1.")).to_be_visible()
    page.get_by_role("button", name="Retrain").click()
    expect(page.get_by_text("continued from run 1")).to_be_visible(timeout=300_000)
    expect(page.get_by_text(re.compile(r"Labels changed since run \d+: 0\."))).to_be_visible()

    page.locator('.g-runs [data-pick="1"]').click()
    page.get_by_role("button", name="Make run 1 active").click()
    expect(page.get_by_text("Labels changed since run 1: 1.")).to_be_visible()
    assert [run.id for run in all_runs(dataset) if run.active] == [1]
