"""Tests in a browser the ways to add a model's answers, and to map its names."""

from playwright.sync_api import expect

from db.models.runs import active_run, all_runs
from gisnn.formats import write_table
from tests.browser.driving import choose, settle, visit
from tests.outside_runs import add_file_run, prediction_rows
from workflows.models.scoring import scores_of


def drop(page, place, name, header, rows):
    settle(page)
    file = {"name": name, "mimeType": "text/csv", "buffer": write_table(header, rows, "csv")}
    page.locator("input[type=file]").nth(place).set_input_files(file)


def test_predictions_are_previewed_added_mapped_and_extended(toy, serve, page):
    whole, odd = add_file_run(toy), "![x](http://127.0.0.1:9/x)"
    rows = prediction_rows(toy, splits=["test"], renamed={"call": odd})
    visit(page, f"{serve().url}/models")
    drop(page, -1, "mine.csv", ["id", "turn", "says", "confidence"], [*rows[10:], ("nobody", 0, "call", 1)])
    expect(page.get_by_role("alert")).to_contain_text("Give “Prediction column” one of")
    choose(page, "Prediction column", "says")
    expect(page.get_by_text("mine.csv · predictions: 51 · for a sample: 50")).to_be_visible()
    assert len(all_runs(toy)) == 1
    page.get_by_role("button", name="Add the predictions").click()
    expect(page.get_by_text("Samples with an answer: 50 of 300.")).to_be_visible()
    expect(page.get_by_text(f"{odd} · answers:")).to_be_visible()
    choose(page, "Intent", "call")
    settle(page)
    page.get_by_role("button", name="Map the names").click()
    expect(page.get_by_text("Names mapped in run 2: 1.")).to_be_visible()

    drop(page, -1, "more.csv", ["id", "turn", "predicted", "confidence"], rows[:10])
    choose(page, "Add to", "Run 2, mine")
    settle(page)
    page.get_by_role("button", name="Add the predictions").click()
    expect(page.get_by_text("Samples with an answer: 60 of 300.")).to_be_visible()
    assert scores_of(toy, all_runs(toy)[0]) == scores_of(toy, whole) and active_run(toy).id == whole.id


def test_a_logs_own_answers_are_offered_at_import(toy, serve, page):
    header = ["id", "text", "intent", "predicted", "split"]
    visit(page, f"{serve().url}/data")
    drop(page, 0, "monday.csv", header, [("a", "放歌", "music", "call", "test")])
    page.get_by_text("Add them as a run, named").click()
    expect(page.get_by_role("textbox", name="Name of the run", exact=True)).to_have_value("production")
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.get_by_text("Run 1, production, is added. Answers: 1.")).to_be_visible()
    drop(page, 0, "friday.csv", header, [("b", "呼叫", "call", "call", "test")])
    expect(page.get_by_text("The answers in “predicted” go to run 1, production.")).to_be_visible()
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.get_by_text("Answers added to run 1, production: 1.")).to_be_visible()
    assert scores_of(toy, active_run(toy)).accuracy == 0.5
