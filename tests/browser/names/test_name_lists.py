"""Tests editing a name list on the Models page."""

from playwright.sync_api import expect

from db.data.lexicons import read_lexicons
from tests.browser.driving import settle
from workflows.data.name_lists import change_list

MARKUP = '<b>"a"</b> & ![](x)'


def test_a_list_is_started_searched_edited_and_replaced_without_loss(toy, serve, page):
    page.goto(f"{serve().url}/models")
    names = page.locator(".g-names li > span")
    page.get_by_role("button", name="New list").click()
    page.get_by_label("Names, one a line").fill(f"晴天\n成都\n{MARKUP}")
    page.get_by_role("button", name="Start the list").click()
    expect(page.get_by_text("A name list needs a name")).to_be_visible()
    page.get_by_label("Title").fill("songs")
    page.get_by_role("button", name="Start the list").click()
    expect(names).to_have_text(["晴天", "成都", MARKUP])

    settle(page)
    change_list(toy, "songs", add=["别人的"])
    page.get_by_label(f"Take “{MARKUP}” off the list").dblclick()
    expect(names).to_have_text(["别人的", "晴天", "成都"])
    page.get_by_role("button", name="Undo").click()
    expect(names).to_have_text([MARKUP, "别人的", "晴天", "成都"])

    page.get_by_label("Search by text or pinyin").fill("chengdu")
    page.keyboard.press("Enter")
    expect(names).to_have_text(["成都"])
    settle(page)
    file = {"name": "songs.txt", "mimeType": "text/plain", "buffer": "晴天\n红豆\n".encode()}
    page.get_by_role("region", name="Add name lists").locator("input[type=file]").set_input_files(file)
    expect(page.get_by_text("The file lacks 3 names")).to_be_visible()
    assert len(read_lexicons(toy)["songs"]) == 4
    page.get_by_role("button", name="Replace the list").click()
    expect(names).to_have_text(["红豆", "晴天"])
    with page.expect_download() as download:
        page.get_by_role("button", name="Download").click()
    assert download.value.path().read_text("utf-8") == "红豆\n晴天\n"
