from playwright.sync_api import expect

from db.data import intents
from tests.browser.driving import visit
from tests.news.logs import WEEK, add, log


def test_an_import_is_compared_in_the_background_and_a_figure_opens_its_list(serve, page, store):
    add(store, log(700, 0))
    intents.rename(add(store, WEEK), "weather", "<img src=x>天气")
    visit(page, serve().url)
    statements = page.locator(".g-news li")
    expect(statements.first).to_contain_text("The label <img src=x>天气 grew from")
    statements.filter(has_text="The name “陆星澜” (singer) grew from 0% to").get_by_role("link").click()
    expect(page.get_by_text("25 found")).to_be_visible()
    page.go_back()
    page.get_by_role("button", name="Dismiss").click()
    expect(statements).to_have_count(0)
    page.get_by_role("link", name="What is new").click()
    expect(statements.first).to_be_visible()
