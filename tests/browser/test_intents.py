"""Tests the Intents section, and the buttons and pickers that every page shares."""

from playwright.sync_api import expect

from db.data import intents
from db.data.datasets import display_names, intent_topics
from db.labelling import labels
from tests.browser.driving import choose, settle, slow_double_click
from tests.browser.labelling import LabellingPage
from tests.labelling.seat import add_unlabelled
from tests.store.test_intents import named


def open_intents(serve, page):
    page.goto(f"{serve().url}/label?tab=intents")
    expect(page.get_by_label("Name", exact=True)).to_have_value("call")
    settle(page)
    return page.locator(".g-intent-table")


def test_an_intent_is_added_with_enter_and_given_a_topic_and_display_names(serve, page, toy):
    table = open_intents(serve, page)
    page.get_by_label("New intent").press_sequentially("pause")
    page.keyboard.press("Enter")
    # For a moment the page has both intents' fields, and a locator that finds two fails without waiting.
    expect(page.locator("input[aria-label=Name][value=pause]")).to_be_visible()
    expect(page.get_by_label("Name", exact=True)).to_have_count(1)
    page.get_by_label("Shown in English").fill("Pause it")
    choose(page, "Topic", "music")
    page.get_by_role("button", name="Save changes").click()
    expect(table.locator(".g-member")).to_contain_text(["music", "Pause it"])
    table.locator(".g-topic").click()
    expect(page.get_by_text("The topic “music” holds")).to_be_visible()
    settle(page)
    page.get_by_label("Shown in English").fill("Songs")
    page.keyboard.press("Enter")
    expect(table.locator(".g-topic")).to_have_text("Songs")
    assert intent_topics(toy)["pause"] == "music"
    assert display_names(toy) == ({"pause": {"en": "Pause it"}}, {"music": {"en": "Songs"}})


def test_a_stale_form_keeps_a_colleagues_changes_and_what_was_typed(serve, page, toy):
    table, save = open_intents(serve, page), page.get_by_role("button", name="Save changes")
    intents.edit(toy, "call", {"name": "phone", "description": "Theirs"})
    page.get_by_label("Description").fill("Mine")
    save.click()
    expect(page.get_by_text("They saved: Theirs")).to_be_visible()
    settle(page)
    expect(page.get_by_label("Description")).to_have_value("Mine")
    assert named(toy, "phone").description == "Theirs"
    save.click()
    expect(table).to_contain_text("Mine")
    assert named(toy, "phone").description == "Mine"


def test_a_slow_double_click_acts_once_and_a_merge_names_its_intents_and_asks(serve, page, toy):
    table, archive = open_intents(serve, page), page.get_by_role("button", name="Archive")
    slow_double_click(archive)
    expect(page.get_by_role("button", name="Restore")).to_be_visible()
    settle(page)
    assert [one.name for one in intents.all_intents(toy) if one.archived] == ["call"]
    table.get_by_text("music").click()
    expect(page.locator("input[aria-label=Name][value=music]")).to_be_visible()
    expect(page.get_by_label("Name", exact=True)).to_have_count(1)
    choose(page, "Merge into", "call (archived)")
    page.get_by_role("button", name="Merge").click()
    expect(page.get_by_text("labels of “music” become “call”")).to_be_visible()
    assert len(intent_topics(toy)) == 3
    intents.rename(toy, "music", "songs")
    page.get_by_role("button", name="Merge for good").click()
    expect(table).to_contain_text("formerly songs, music")


def test_a_slow_double_click_on_a_pick_does_not_reach_the_one_that_takes_its_place(serve, page, toy):
    page.goto(f"{serve().url}/explore?split=test&gate=0.1&gate=0.9")
    chips = page.locator(".g-narrowing button")
    expect(chips).to_have_count(2)
    slow_double_click(chips.first)
    expect(chips).to_have_text(["Gate value 0.10–0.90 ×"])
    settle(page)
    assert "gate=0.1" in page.url


def test_enter_is_the_pages_after_a_click_on_the_language_switch(serve, page, trained):
    add_unlabelled(trained.store, 5)
    labelling = LabellingPage(page, serve().url)
    page.get_by_text("简体中文").click()
    expect(page.locator("html")).to_have_attribute("lang", "zh-Hans")
    expect(page.locator(".st-key-language-switch :focus")).to_have_count(0)
    labelling.ready()
    turn = labelling.item
    labelling.press("Enter")
    expect(labelling.root).not_to_have_attribute("data-item", str(turn))
    labelling.saved()
    assert len(labels.log(trained, turn)) == 1
