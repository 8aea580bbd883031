"""The whole loop on the sample, from an empty workspace."""

import re

from playwright.sync_api import expect

from db.data.datasets import dataset_named
from db.data.dialogues import dialogue_named
from db.labelling import labels
from db.models.runs import all_runs
from tests.browser.driving import choose, settle


def test_first_start_then_explore_correct_and_retrain(serve, page, store):
    server = serve()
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
