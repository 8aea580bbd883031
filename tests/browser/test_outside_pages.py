"""Tests Overview, Explore, Label and the demo under runs of outside models."""

from playwright.sync_api import expect

from db.data.dialogues import dialogue_named
from tests.browser.driving import visit
from tests.browser.labelling import LabellingPage
from tests.labelling.seat import add_unlabelled
from tests.outside_runs import add_file_run, add_function_run, prediction_rows
from tests.toy import ELLIPTICAL


def elliptical(toy):
    found = (dialogue_named(toy, f"d{number}").dialogue for number in range(8, 150, 10))
    return next(one.id for one in found if (one.turns[1].text, one.turns[1].intent) == (ELLIPTICAL, "call"))


def test_a_file_run_shows_its_stored_answers_and_says_what_it_lacks(serve, page, toy):
    rows = [row for row in prediction_rows(toy) if row[0] != "d9"]
    add_file_run(toy, rows, name="![x](y) **old**", confidence=False)
    url = serve().url
    visit(page, url)
    expect(page.get_by_text("![x](y) **old** · Its answers are from predictions.csv.")).to_be_visible()
    expect(page.get_by_text("Its scores cover 58 of the 60 labelled samples.")).to_be_visible()
    expect(page.get_by_text("ECE")).to_have_count(0)
    visit(page, f"{url}/explore?dialogue={elliptical(toy)}&turn=1")
    expect(page.locator(".g-verdict")).to_have_text("Predicted music Label call✗")
    expect(page.get_by_text("is a file of predictions, and has no model to ask")).to_be_visible()
    expect(page.locator(".g-gate, .g-probability")).to_have_count(0)
    visit(page, f"{url}/explore?dialogue=d9&turn=1")
    expect(page.locator(".g-verdict")).to_contain_text("The run has no answer for it.")
    visit(page, f"{url}/demo")
    expect(page.get_by_text("The demo needs a model that answers.")).to_be_visible()


def test_a_callable_run_is_explained_by_its_own_answers_and_suggests_labels(serve, page, toy):
    add_unlabelled(toy.store, 3)
    add_function_run(toy)
    url = serve().url
    visit(page, f"{url}/explore?dialogue={elliptical(toy)}&turn=1")
    expect(page.locator(".g-history-effect")).to_contain_text("The history helped.")
    expect(page.locator(".g-legend")).to_contain_text("asked again without each character")
    expect(page.locator(".g-gate")).to_have_count(0)
    for view in ("talk", "what-if", "same", "picture", "stories"):
        visit(page, f"{url}/demo?view={view}")
        expect(page.locator(".g-headline, .g-story").first).to_be_visible()
    LabellingPage(page, url, "queue=informative")
    expect(page.locator(".g-labelling")).to_contain_text("33%")
