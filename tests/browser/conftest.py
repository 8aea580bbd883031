import os

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.driving import chromium_path, launch
from tests.planted import analysed  # noqa: F401
from tests.slotted import slotted  # noqa: F401

expect.set_options(timeout=60_000)

# A test's page lives for seconds, so optimising its scripts or emulating a GPU would cost more than it saves.
FLAGS = [
    "--disable-gpu",
    "--js-flags=--no-turbofan --no-maglev --min-semi-space-size=64 --single-threaded-gc",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]

# Painting Streamlit's animations takes much of the browser's time. The product's own, which guards buttons, stays.
STILL = """{
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(`
    *, ::before, ::after { transition: none !important; caret-color: transparent !important; }
    :not([class*="st-key-once-"] button) { animation-duration: 0s !important; }`);
  document.adoptedStyleSheets.push(sheet);
}"""


@pytest.fixture(scope="session")
def browser():
    """Gives Chromium, which can reach no host but 127.0.0.1. Its headless shell is preferred, being much lighter."""
    if not (path := chromium_path("chromium-headless-shell")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on PATH or in GISNN_CHROMIUM")
    with sync_playwright() as playwright:
        yield launch(playwright, path, FLAGS)


@pytest.fixture
def new_page(browser, serve):
    """Opens pages that share no cookies or storage, and fails the test if one asks another host for anything.

    It depends on `serve` so that the pages are closed before the server's log is checked.
    """
    contexts, asked = [], []

    def make(**options):
        context = browser.new_context(**{"viewport": {"width": 1440, "height": 900}, "locale": "en-US"} | options)
        contexts.append(context)
        context.set_default_timeout(60_000)
        context.add_init_script(STILL)
        context.on("request", lambda request: asked.append(request.url))  # `route` would turn the HTTP cache off
        return context.new_page()

    yield make
    for context in contexts:
        context.close()
    assert [url for url in asked if url.startswith("http") and not url.startswith("http://127.0.0.1:")] == []


@pytest.fixture
def page(new_page):
    return new_page()
