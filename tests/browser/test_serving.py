"""Tests serving a run, going back, must-pass cases and the threshold, as an admin does them on the pages."""

from playwright.sync_api import expect

from db.models.runs import chosen_run, served_run
from tests.browser.driving import visit
from tests.serving.conftest import judged, planted_run, validated  # noqa: F401
from workflows.serving.cases import all_cases


def test_a_marked_sample_holds_a_run_back_until_somebody_serves_it(validated, serve, page):  # noqa: F811
    url = serve().url
    visit(page, f"{url}/models")
    expect(page.get_by_text("The API answers with run 1.")).to_be_visible()
    expect(page.get_by_text("Must-pass cases")).to_have_count(0)
    visit(page, f"{url}/explore?dialogue=v0&turn=0")
    page.get_by_role("button", name="Must pass").click()
    expect(page.get_by_text("Must pass as “music”.")).to_be_visible()

    judged(validated, swapped=True)
    visit(page, f"{url}/models")
    expect(page.locator(".g-warning")).to_contain_text("It breaks 1 of the must-pass cases: “我想听歌0” gets call")
    expect(page.locator(".g-cases thead")).to_contain_text("Run 1, served1 of 1 pass Run 20 of 1 pass")
    page.get_by_role("button", name="Serve run 2 anyway").click()
    page.get_by_role("button", name="Go back to run 1").click()
    expect(page.get_by_text("The API answers with run 1. Somebody chose it")).to_be_visible()
    expect(page.get_by_role("button", name="Delete")).to_be_disabled()
    page.get_by_role("button", name="Remove case 1").click()
    page.get_by_role("button", name="Remove it").click()
    expect(page.get_by_text("Must-pass cases")).to_have_count(0)
    assert (served_run(validated).id, all_cases(validated)) == (1, [])

    run = planted_run(validated, 23)
    visit(page, f"{url}/errors?view=confidence&run={run.id}")
    page.get_by_role("button", name="Save 0.51 with run 3").click()
    expect(page.get_by_text("Run 3 has the threshold 0.51.")).to_be_visible()
    assert chosen_run(validated, run.id).about.threshold == 0.51
