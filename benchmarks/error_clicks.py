"""Times clicks on Errors and Explore in Chromium, from the click until the answer has been drawn."""

import shutil
from collections import defaultdict
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

from commands.printing import print_table

_ROUNDS = 3

# The script's end is the last thing that the server sends; two frames later all before it has been painted.
_TIMED = """(element) => new Promise((resolve) => {
  const app = document.querySelector("[data-test-script-state]"), began = performance.now();
  new MutationObserver((_, watcher) => {
    if (app.dataset.testScriptState !== "notRunning") return;
    watcher.disconnect();
    requestAnimationFrame(() => requestAnimationFrame(() => resolve(performance.now() - began)));
  }).observe(app, { attributeFilter: ["data-test-script-state"] });
  element.click();
})"""


def time_clicks(name: str, workspace: Path) -> None:
    from playwright.sync_api import sync_playwright

    from tests.browser.driving import Server, launch, settle

    times = defaultdict(list)

    def click(title: str, target: Any) -> None:
        if target.count():
            times[title].append(target.evaluate(_TIMED))
            page.wait_for_timeout(150)

    with TemporaryDirectory() as folder, sync_playwright() as playwright:
        server = Server(shutil.copy(workspace, folder))
        try:
            page = launch(playwright).new_page(viewport={"width": 1440, "height": 900}, locale="en-US")
            page.goto(f"{server.url}/errors")
            page.wait_for_selector(".g-why.g-halves")
            page.wait_for_timeout(3000)
            tabs, others = page.get_by_role("radiogroup", name="View").get_by_role("radio"), ":not([aria-current])"
            for turn in range(_ROUNDS):
                for at in [*range(1, tabs.count()), 0]:
                    title = tabs.nth(at).inner_text()
                    click(f"open {title}", tabs.nth(at))
                    if title == "Wrong labels":
                        click("correct a label", page.get_by_role("button", name="Change it"))
                    parts = page.locator(f".g-summary [data-pick]{others}")
                    click("pick in a summary", parts.nth(parts.count() * turn // _ROUNDS))
                    click("open a sample", page.locator(f"[data-later] [data-pick]{others}").first)
            page.goto(f"{server.url}/explore")
            settle(page)
            page.wait_for_timeout(1000)
            for _ in range(_ROUNDS):
                for outcome in ("Wrong", "Right", "All"):
                    click("Explore: filter", page.get_by_role("radio", name=outcome, exact=True))
                    click("Explore: open a sample", page.locator(f".g-row{others}").first)
                for shading in ("Attribution", "Attention"):
                    click("Explore: shading", page.get_by_role("radio", name=shading, exact=True))
        finally:
            server.kill()
    times["all"] = [one for own in times.values() for one in own]
    table = [[title, len(own), round(median(own)), round(max(own))] for title, own in times.items()]
    print_table([name, "clicks", "median ms", "slowest ms"], table)
