"""Searching by pinyin, and filtering and scoring by metadata, as a person does."""

import re

from playwright.sync_api import expect

from gisnn.dialogue import Dialogue, Turn
from tests.browser.driving import choose, settle, visit
from tests.browser.test_errors import expect_found
from tests.planted import forgo_analysis
from tests.search.test_metadata import add_logged
from tests.search.test_pinyin import imported


def search(page, text):
    settle(page)
    (box := page.get_by_role("textbox", name="Text", exact=True)).fill(text)
    box.press("Enter")


def test_pinyin_follows_what_is_typed_and_stays_out_of_an_english_dataset(store, serve, page):
    imported(store, [Dialogue([Turn("放周杰伦的歌"), Turn("下一首")]), Dialogue([Turn("周杰轮")])])
    imported(store, [Dialogue([Turn("change my pin")])], "english")
    page.goto(f"{(url := serve().url)}/explore?dataset=default")
    search(page, "zhou jie lun")
    expect(page.locator("mark.g-hit")).to_have_text(["周杰伦", "周杰伦", "周杰轮"])
    page.get_by_text("Current turn only").click()
    expect_found(page, 2)
    search(page, "周杰伦")
    expect_found(page, 1)
    page.get_by_text("By pinyin").click()
    expect_found(page, 2)

    visit(page, f"{url}/explore?dataset=english")
    search(page, "pin")
    expect(page.locator("mark.g-hit")).to_have_text("pin")
    expect(page.get_by_placeholder("Search the text", exact=True)).to_be_visible()
    expect(page.get_by_text(re.compile("By pinyin|Current turn only|Metadata"))).to_have_count(0)
    assert "pinyin" not in page.url


def test_metadata_is_filtered_key_by_key_and_each_score_leads_to_its_list(store, serve, page):
    forgo_analysis(add_logged(store))
    page.goto(f"{(url := serve().url)}/explore")
    page.get_by_role("button", name="Metadata").click()
    choose(page, "Metadata key", "channel")
    choose(page, "Values", "car")
    expect_found(page, 90)
    page.get_by_role("combobox", name="Values").blur()
    choose(page, "Metadata key", "score")
    page.get_by_role("textbox", name="To", exact=True).fill("0.1")
    page.keyboard.press("Enter")
    expect_found(page, 3)
    page.keyboard.press("Escape")
    page.get_by_role("button", name="channel = car").click()
    expect_found(page, 11)
    expect(page.get_by_role("button", name="score ≤ 0.1")).to_be_visible()

    visit(page, f"{url}/errors?view=metadata")
    choose(page, "Period", "By week")
    row = page.locator(".g-by-metadata tr", has_text="2026-03-02 to 2026-03-08")
    expect(row.locator(".g-number")).to_have_text(["70", "20", "59.9%–80.7%"])
    row.locator(".g-number").first.click()
    expect_found(page, 70)
    choose(page, "Metadata key", "channel")
    expect(page.locator(".g-by-metadata tr", has_text="car")).to_contain_text("66.7%")
    expect_found(page, 30)


def test_a_second_change_that_is_made_before_the_first_is_answered_keeps_the_first(store, serve, page):
    imported(store, [Dialogue([Turn(text)]) for text in ("放歌", "放首歌", "导航")])
    held, holding = [], []

    def delay(route):
        route.connect_to_server().on_message(lambda sent: held.append((route, sent)) if holding else route.send(sent))

    page.route_web_socket(re.compile("_stcore/stream"), delay)
    page.goto(f"{serve().url}/explore?dataset=default")
    expect_found(page, 3)
    settle(page)
    holding.append(True)
    page.get_by_role("textbox", name="Text", exact=True).fill("放.歌")
    page.keyboard.press("Enter")
    while not held:
        page.wait_for_timeout(50)
    page.wait_for_timeout(500)
    page.get_by_text("Regex", exact=True).click()
    page.wait_for_timeout(200)
    holding.clear()
    for route, sent in held:
        route.send(sent)
    expect_found(page, 1)
    settle(page)
    assert "regex=True" in page.url and "text=" in page.url

    while "text=" in page.url:
        page.go_back()
    expect_found(page, 3)
    settle(page)
    page.get_by_role("radio", name="Unlabelled").click()
    page.wait_for_url(re.compile("unlabelled"))
    assert "text=" not in page.url
