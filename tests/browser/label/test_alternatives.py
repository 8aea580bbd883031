"""Tests the recogniser's alternatives and the metadata in a real browser, on Label and in the dialogue view."""

from playwright.sync_api import expect

from db.labelling import actions, spans
from gisnn import Span
from tests.browser.driving import settle
from tests.browser.labelling import LabellingPage
from tests.browser.test_sharing import sign_in
from tests.labelling.seat import current_labels
from tests.labelling.spoken import HEARD, NBEST, sample_id, sample_turn
from tests.sharing.conftest import add_team
from tests.toy import ELLIPTICAL


def texts(page):
    return expect(page.locator(".g-alternative > span:not(.g-chip)"))


def answers(page):
    return expect(page.locator(".g-alternative > .g-chip"))


def test_a_key_takes_an_alternative_with_its_spans_and_one_undoes_it(spoken, serve, listening_page):
    spans.add_slot(spoken, "count")
    actions.record(spoken, sample_id(spoken, "w0"), None, (Span(1, 3, "count"),), annotator="bo")
    page, labelled = listening_page, current_labels(spoken)
    labelling = LabellingPage(page, serve().url)
    texts(page).to_have_text(NBEST[1:])
    answers(page).to_have_text(["music", "call", "call"])
    expect(page.locator(".g-alternative mark").first).to_have_text("首")
    expect(page.locator(".g-metadata")).to_have_text("channelcarsnr0.25")

    page.keyboard.down("l")
    page.keyboard.down("l")  # held
    page.keyboard.up("l")
    texts(page).to_have_text([HEARD, *NBEST[2:]])
    expect(page.locator(".g-alternative").first).to_contain_text("original")
    labelling.saved()
    turn = sample_turn(spoken, "w0")
    assert (turn.text, turn.heard, turn.spans) == (NBEST[1], HEARD, (Span(1, 3, "count"),))
    labelling.press("Shift+Digit2")
    expect(page.locator(".g-accept .g-chip")).to_have_text("call")
    labelling.press("z", "z", "/", "l", "Shift+Digit1", "Escape")  # The last are typed into the search.
    labelling.saved()
    turn = sample_turn(spoken, "w0")
    assert (turn.text, turn.spans) == (HEARD, (Span(1, 3, "count"),)) and current_labels(spoken) == labelled

    labelling.press("ArrowUp", "e", "Control+a")
    page.keyboard.insert_text("我想听歌")
    labelling.press("Enter", "ArrowDown")
    answers(page).to_have_text(["music", "call", "music"])  # The history has changed.
    labelling.press(*"s" * 9)
    expect(labelling.root).to_contain_text("keep the test fair")
    labelling.saved()
    texts(page).to_have_text(NBEST[1:])
    answers(page).to_have_count(0)


def test_in_the_dialogue_view_an_annotator_mends_and_a_viewer_only_reads(spoken, serve, listening_page):
    add_team(spoken.store)
    page, address = listening_page, f"{serve().url}/explore?dialogue=w1&turn=1"
    sign_in(page, address, "annotator")
    answers(page).to_have_text(["music", "call", "music"])
    page.locator(".g-alternative").last.dblclick()
    texts(page).to_have_text([*NBEST[1:3], HEARD])
    assert sample_turn(spoken, "w1").text == ELLIPTICAL
    page.get_by_role("button", name="Undo the mend").click()
    texts(page).to_have_text(NBEST[1:])
    settle(page)
    page.locator(".g-alternatives").scroll_into_view_if_needed()
    actions.mend(spoken, sample_id(spoken, "w1"), "放两首歌", annotator="bo")
    page.keyboard.press("Shift+Digit2")
    expect(page.get_by_text("The text has been changed meanwhile")).to_be_visible()
    texts(page).to_have_text(NBEST)
    page.set_viewport_size({"width": 1400, "height": 300})
    page.get_by_role("heading", name="Explore").scroll_into_view_if_needed()
    page.keyboard.press("l")  # An alternative that is out of sight is only shown.
    expect(page.locator(".g-alternative").first).to_be_in_viewport()
    assert sample_turn(spoken, "w1").text == "放两首歌"
    page.keyboard.press("l")
    expect(page.locator(".g-current .g-bubble")).to_have_text(HEARD)

    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_label("Password")).to_be_visible()
    sign_in(page, address, "viewer")
    texts(page).to_have_text(NBEST[1:])
    expect(page.locator("[data-take], .g-alternative kbd")).to_have_count(0)
    page.locator(".g-metadata").get_by_role("link", name="<b>&音箱").click()
    expect(page.get_by_text("5 found")).to_be_visible()
