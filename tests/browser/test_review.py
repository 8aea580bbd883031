"""The open sample's panel, and the review of wrong labels."""

import re

import numpy as np
from playwright.sync_api import expect
from sqlalchemy import update

from db.data.datasets import intent_names
from db.labelling import labels
from db.models import predictions, runs
from db.queries import samples
from db.queries.filtering import Filter
from db.schema.data import turns
from tests.browser.driving import settle
from tests.planted import analysed, said, sample_of  # noqa: F401

# ruff: noqa: F811


def expect_open(page, sample):
    expect(page.locator(".g-row[aria-current]")).to_have_attribute("data-pick", f"{sample.turn}:{sample.dialogue}")
    settle(page)


def decisions(dataset):
    return [(one.dialogue, one.intent) for one in labels.log(dataset) if one.source == "person" and one.stands]


def test_a_training_samples_row_and_panel_agree_and_a_slip_makes_no_intent(analysed, serve, page):
    # The label becomes the run's own answer, so only the out-of-fold answer is wrong.
    run = runs.active_run(analysed)
    one = sample_of(analysed, "mislabelled-train")
    told = {"turn_id": np.array([one.turn_id]), "fair_intent_id": np.array([0])}
    predictions.update_predictions(analysed, run, told, run.intent_ids)
    labels.record(analysed, one.turn_id, one.answer, annotator="bo")
    page.goto(f"{serve().url}/explore?outcome=wrong&split=train&dialogue=mislabelled-train&turn=0")
    for part in (".g-row[aria-current]", ".g-verdict"):
        expect(page.locator(part)).to_contain_text(re.compile(r"out of fold\s*call", re.I))
        expect(page.locator(f"{part} .g-wrong")).to_be_visible()
    expect(page.locator(".g-verdict .g-right, .g-what-if .g-right")).to_have_count(0)

    settle(page)
    own, box = intent_names(analysed), page.get_by_role("combobox", name="Correct the label")
    box.click()
    box.fill("cal")
    box.press("Enter")
    expect(page.get_by_text("Saved. Labels so far")).to_be_visible()
    assert (sample_of(analysed, "mislabelled-train").label, intent_names(analysed)) == ("call", own)

    settle(page)
    page.get_by_role("button", name="New", exact=True).click()
    page.get_by_role("textbox", name="Name of the new intent").fill("rain")
    page.keyboard.press("Enter")
    expect(page.locator(".g-verdict")).to_contain_text("rain")


def test_a_decision_acts_once_moves_on_and_overrides_nobody(analysed, serve, page):
    run = runs.active_run(analysed)
    queue = samples.find(analysed, run, Filter(twins="unreviewed"), order="text")
    page.goto(f"{serve().url}/errors?view=labels&twins=unreviewed")
    page.locator(".g-row").nth(4).click()
    expect_open(page, queue[4])
    keep = page.get_by_role("button", name="Keep it")
    keep.hover()
    page.mouse.down(), page.mouse.up()
    page.wait_for_timeout(500)
    page.mouse.down(), page.mouse.up()
    expect_open(page, queue[5])
    assert decisions(analysed) == [(queue[4].dialogue, queue[4].label)]
    expect(page.get_by_text(f"{len(queue) - 1} found", exact=True)).to_be_visible()

    keep.click()
    expect_open(page, queue[6])
    theirs = next(name for name in intent_names(analysed).values() if name != queue[6].label)
    labels.record(analysed, queue[6].turn_id, theirs, annotator="bo")
    keep.click()
    expect(page.get_by_text(f"bo has made this label '{theirs}' meanwhile")).to_be_visible()
    assert samples.sample_at(analysed, run, queue[6].turn_id).label == theirs

    expect(page.get_by_text("found before 1 label changed")).to_be_visible()
    for undone in (queue[5], queue[4]):
        page.get_by_role("button", name="Undo").click()
        expect_open(page, undone)
    assert decisions(analysed) == [(queue[6].dialogue, theirs)]


def test_a_reviewed_utterance_is_not_translated(analysed, serve, new_page):
    turn_id = sample_of(analysed, "mislabelled-train").turn_id
    with analysed.store.write() as connection:  # in place, so that it keeps its evidence
        connection.execute(update(turns).filter_by(id=turn_id).values(text="Starting, now"))
    page = new_page(locale="zh-CN")
    page.goto(f"{serve().url}/errors?view=labels&dialogue=mislabelled-train&turn=0")
    page.locator("[class*=st-key-once-change] button").click()
    expect(page.locator(".g-notice.g-success")).to_contain_text("Starting, now · ")
