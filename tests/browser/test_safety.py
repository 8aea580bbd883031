"""Tests that the defaults are safe, under `gisnn` and `streamlit run app.py` alike."""

import sqlite3

import pytest
from playwright.sync_api import expect

from db.data.datasets import dataset_named
from db.importing import import_dialogues
from gisnn.dialogue import Dialogue, Turn
from tests.browser.driving import STREAMLIT, visit
from tests.planted import forgo_analysis
from workflows.models.training import train_run

PAGES = ["", "explore", "errors", "label", "demo", "models", "data", "data?tab=export"]


def expect_a_safe_cold_start(server, page):
    """Opens a deep link first. tests/test_packaging.py does so under `gisnn`."""
    page.goto(f"{server.url}/explore?dialogue=d8&turn=1")
    expect(page.get_by_text("dialogue d8")).to_be_visible()
    expect(page.get_by_role("link", name="Overview")).to_be_visible()
    expect(page.get_by_text("Running on the")).to_be_visible()
    assert {one.laddr.ip for one in server.process.net_connections() if one.status == "LISTEN"} == {"127.0.0.1"}


def test_a_cold_deep_link_is_set_up_and_only_loopback_is_served(serve, page, trained):
    expect_a_safe_cold_start(serve(STREAMLIT), page)


def test_users_text_stays_text_on_every_page(serve, page, store):
    """The page fixture also fails the test if any of these images is asked for."""
    image = "![x](http://127.0.0.2:9/a.png) <img src=http://127.0.0.2:9/b.png onerror=window.ran=1>"
    intents = [f"{image} **a**", ":red[急] 1~2~3 --> <b>b</b>"]
    dialogues = [
        Dialogue(
            [
                Turn(image, intent=intents[number % 2]),
                Turn(intents[1], intent=intents[number % 2] if number % 7 else None),
            ],
            f"{image}{number}",
        )
        for number in range(1, 60)
    ]
    import_dialogues(store, image, [("file", dialogues)])
    train_run(dataset_named(store, image), epochs=1, lexicons={image: ["急"]})
    forgo_analysis(dataset_named(store, image))
    server = serve()
    for path in PAGES:
        visit(page, f"{server.url}/{path}")
        page.wait_for_function("[...document.images].every((image) => image.complete)")
        assert page.locator("img[src*='127.0.0.2']").count() == 0, path
        assert page.evaluate("window.ran") is None
    visit(page, f"{server.url}/explore")
    expect(page.locator(".g-current .g-bubble")).to_have_text(image)
    expect(page.locator(".g-row-text").nth(1)).to_have_text(intents[1])


def test_every_page_opens_without_labels_or_a_model(serve, page, store):
    import_dialogues(store, "raw", [("file", [Dialogue([Turn("你好"), Turn("在吗")])])])
    server = serve()
    for path in PAGES:
        visit(page, f"{server.url}/{path}")
        expect(page.locator("h1")).to_be_visible()
        expect(page.get_by_test_id("stException")).to_have_count(0)


def test_a_fault_shows_no_traceback(serve, page, trained):
    with sqlite3.connect(trained.store.backend.path) as connection:
        connection.execute("UPDATE runs SET about = '7'")
    server = serve()
    page.goto(f"{server.url}/models")
    expect(page.get_by_test_id("stException")).to_be_visible()
    assert "Traceback" not in page.inner_text("body")
    assert ".py" not in page.inner_text("body")
    page.close()
    with pytest.raises(AssertionError, match="Traceback"):  # as it would be for any other test
        server.finish()
