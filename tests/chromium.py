"""Gives tests a real browser and its pages."""

import os
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.driving import chromium_path, launch

expect.set_options(timeout=60_000)

VIEWPORT = {"width": 1440, "height": 900}

# A test's page lives for seconds, so optimising its scripts or emulating a GPU would cost more than it saves.
FLAGS = [
    "--disable-gpu",
    "--process-per-site",
    "--js-flags=--no-turbofan --no-maglev --no-flush-bytecode --min-semi-space-size=64 --single-threaded-gc",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]

# Painting and Streamlit's animations take much of the browser's time. A transparent page is laid out and takes clicks
# as any other does. The product's own animation, which guards buttons, stays.
STILL = """{
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(`
    html { opacity: 0; }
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


def _new_context(browser, **options):
    context = browser.new_context(**{"viewport": VIEWPORT, "locale": "en-US"} | options)
    context.set_default_timeout(60_000)
    context.add_init_script(STILL)
    return context


@pytest.fixture(scope="session")
def kept_page(browser):
    """Gives a blank page that stays open. Others in its context share its process, which has compiled the scripts."""
    kept = _new_context(browser).new_page()
    kept.route("**/*", lambda route: route.fulfill(content_type="text/html"))
    kept.goto("http://127.0.0.1/")  # answered by the line above
    return kept


@pytest.fixture
def new_page(browser, kept_page, serve):
    """Opens pages that share no cookies or storage, and fails the test if one asks another host for anything.

    It depends on `serve` so that the pages are closed before the server's log is checked.
    """
    kept, contexts, asked = kept_page.context, [], []

    def note(request):
        asked.append(request.url)

    def make(viewport=VIEWPORT, **options):
        context = _new_context(browser, **options) if options or kept in contexts else kept
        contexts.append(context)
        context.on("request", note)  # `route` would turn the HTTP cache off
        opened = context.new_page()
        opened.set_viewport_size(viewport)
        return opened

    yield make
    for context in contexts:
        context.remove_listener("request", note)
        for used in [context] if context is not kept else set(kept.pages) - {kept_page}:
            used.close()
    hosts = {urlsplit(url).netloc for url in asked if url.startswith("http")}
    kept.clear_cookies()
    devtools = kept.new_cdp_session(kept_page)
    for host in hosts:
        devtools.send("Storage.clearDataForOrigin", {"origin": f"http://{host}", "storageTypes": "local_storage"})
    devtools.detach()
    assert [url for url in asked if url.startswith("http") and not url.startswith("http://127.0.0.1:")] == []


@pytest.fixture
def page(new_page):
    return new_page()
