"""Measures the time from starting `gisnn` to a usable page in a browser that is already open."""

import time
from pathlib import Path
from statistics import median

from playwright.sync_api import Browser

from tests.browser.driving import Server

_REPEATS = 3


def time_start(browser: Browser, workspace: str, scratch: Path) -> dict[str, str]:
    moments = {"Start to Overview's scores": "text=Macro F1", "… to its dialogue, explained": ".g-current"}
    found = _timed(browser, [Path(workspace)] * _REPEATS, moments)
    if Path(workspace).stem == "Sample":
        first = {"First ever start to Overview": "text=Dialogues", "… to the sample's trained model": "text=Macro F1"}
        found |= _timed(browser, [scratch / f"new{at}.db" for at in range(_REPEATS)], first)
    return found


def _timed(browser: Browser, workspaces: list[Path], moments: dict[str, str]) -> dict[str, str]:
    times: dict[str, list[float]] = {title: [] for title in moments}
    for workspace in workspaces:
        with browser.new_context(viewport={"width": 1440, "height": 900}, locale="en-US") as context:
            page, began = context.new_page(), time.perf_counter()
            server = Server(workspace)
            try:
                page.goto(server.url, wait_until="commit")
                for title, selector in moments.items():
                    page.locator(selector).first.wait_for()
                    times[title].append(time.perf_counter() - began)
            finally:
                server.kill()
    return {title: f"{median(own):.1f} s" for title, own in times.items()}
