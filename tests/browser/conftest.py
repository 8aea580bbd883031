import os

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.driving import GISNN, Server, chromium_path, launch

expect.set_options(timeout=60_000)


@pytest.fixture(scope="session")
def browser():
    if not chromium_path():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on PATH or in GISNN_CHROMIUM")
    with sync_playwright() as playwright:
        yield launch(playwright)


@pytest.fixture
def new_page(browser):
    """Each page is a browser of its own. None may ask any host but the app's for anything."""
    contexts, outside = [], []

    def refuse(route):
        outside.append(route.request.url)
        route.abort()

    def make(**options):
        contexts.append(
            browser.new_context(**{"viewport": {"width": 1440, "height": 900}, "locale": "en-US"} | options)
        )
        contexts[-1].set_default_timeout(60_000)
        contexts[-1].route(lambda url: url.startswith("http") and not url.startswith("http://127.0.0.1:"), refuse)
        return contexts[-1].new_page()

    yield make
    for context in contexts:
        context.close()
    assert outside == []


@pytest.fixture
def page(new_page):
    return new_page()


@pytest.fixture
def serve(browser, tmp_path):
    """Starts the app on the test's workspace. Its log must end with no traceback."""
    servers = []

    def start(command=GISNN):
        servers.append(Server(os.environ["GISNN_DB"], command, tmp_path))
        return servers[-1]

    yield start
    for server in servers:
        server.kill()
        assert "Traceback" not in server.log.read_text(), server.log.read_text()
