"""A slot's figures lead to lists of their length, in which the error is named."""

from playwright.sync_api import expect

from db.data.dialogues import dialogue_named
from gisnn import Span
from tests.browser.driving import choose, settle
from tests.browser.test_errors import expect_found
from tests.planted import forgo_analysis
from tests.slotted import annotate


def test_slot_errors_are_counted_listed_and_follow_a_correction(slotted, serve, page):
    forgo_analysis(slotted)
    page.set_viewport_size({"width": 1024, "height": 900})
    page.goto(serve().url)
    expect(page.get_by_test_id("stMetric").filter(has_text="Slot F1")).to_contain_text("0.870")
    page.get_by_role("link", name="4 with a slot error").click()
    expect_found(page, 4)
    for title, column in (("Scores", "False alarms"), ("Slots", "Spurious")):
        page.get_by_role("radio", name=title).click()
        table = page.locator(".g-summary .g-scroll").filter(has_text=column)
        assert table.evaluate("table => table.scrollWidth <= table.clientWidth")
    page.locator("td[data-pick='slot=place&slot_error=wrong_slot']").click()
    expect_found(page, 1)
    lines = page.locator(".g-span-lines dd")
    expect(lines).to_have_text(["放周杰伦 singer ✗ Wrong slot的歌", "放周杰伦 place的歌"])

    annotate(slotted, {dialogue_named(slotted, "wrong_slot").turn_ids[0]: [Span(1, 4, "singer")]})
    page.get_by_role("link", name="Open in Explore").click()
    expect_found(page, 0)
    expect(lines).to_have_text(["放周杰伦 singer的歌 ✓"])
    page.locator("[data-pick=slot_errors]").click()
    settle(page)
    page.get_by_role("button", name="More").click()
    choose(page, "Slot error", "Spurious")
    expect(page.locator(".g-row .g-filler")).to_have_text(["西湖 place ✗ Spurious"])
    expect(page.get_by_text("The spans of a training sample count as neither")).to_have_count(0)
    page.keyboard.press("Escape")
    page.locator("[data-pick=splits]").click()
    expect(page.get_by_text("The spans of a training sample count as neither")).to_be_visible()
    expect(page.get_by_text("no analysis of it has judged them")).to_have_count(0)
