"""Times every kind of page action, from the click or key until the answer has been painted.

The workspace is written to before each, as if a colleague had just labelled, so no answer is a remembered one.
"""

import json
import re
import time
from collections.abc import Callable
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from statistics import median

from playwright.sync_api import Browser, Page

from benchmarks.common import corpus_file
from benchmarks.scale.stopwatch import Stopwatch
from db.workspace.store import Store
from tests.browser.driving import Server, choose, settle

_ROUNDS, _NAMED = 2, 25
_SEARCHES = {False: ["的", "刘德华", "ok"], True: ["第.个", "^(播放|放).*歌$"]}
_OTHERS = ":not([aria-current])"


def time_pages(browser: Browser, workspace: str, scratch: Path) -> dict[str, str]:
    server = Server(workspace, folder=scratch)
    context = browser.new_context(viewport={"width": 1440, "height": 900}, locale="en-US")
    try:
        with closing(Store(workspace)) as store:
            watch = Stopwatch(page := context.new_page(), store, server.process)
            for path in ("explore", "errors", "label", "demo", "models", "data", ""):  # the browser fetches its scripts
                page.goto(f"{server.url}/{path}")
                settle(page)
                page.wait_for_timeout(1500)
            for turn in range(_ROUNDS):
                for tour in (_explore, _errors, _checks, _label, _demo):
                    tour(watch, turn)
                watch.open("Overview")
        watch.print_slowest(_NAMED)
        found = watch.summary()
        found["`POST /api/predict`"] = f"{_api(server):.0f}"
        found["Peak memory of the app so far, GB"] = _peak(server)
        found |= _transfers(page, server)
        return found | {"Peak memory with those, GB": _peak(server)}
    finally:
        context.close()
        server.kill()


def _explore(watch: Stopwatch, turn: int) -> None:
    page = watch.page
    watch.open("Explore")
    for outcome in watch.choices("Outcome"):
        watch.switch("Explore: filter", outcome)
        watch.click("Explore: open a dialogue", page.locator(f".g-row{_OTHERS}").nth(turn))
    for order in ("Least confident first", "Lowest gate first", "By text", "In file order"):
        watch.time("Explore: order", order, lambda order=order: choose(page, "Order", order))  # type: ignore[misc]
        pages = page.get_by_test_id("stPagination").get_by_role("button", name=re.compile(r"\d"))
        watch.click("Explore: page", pages.nth(1) if turn else pages.last, f"{order}, {turn or 'last'}")
    for shading in watch.choices("Shading"):
        watch.switch("Explore: open a dialogue", shading)
    box = page.get_by_role("textbox", name="Text", exact=True)
    for regex, texts in _SEARCHES.items():
        for text in [*(text + " " * regex * turn + "?" * regex * turn for text in texts), ""]:
            watch.enter("Explore: regular expression" if regex and text else "Explore: search", box, text)
        watch.click("Explore: filter", page.get_by_text("Regex", exact=True))
    page.get_by_role("combobox", name="Correct the label").click()
    watch.click("Correct a label", page.get_by_role("option", selected=False).first, "Explore")


def _errors(watch: Stopwatch, turn: int) -> None:
    """The second round is over all splits."""
    page = watch.page
    watch.open("Errors")
    if turn:
        watch.time("Errors: open a view", "all splits", lambda: choose(page, "Split", "All splits"))
    for tab in watch.choices("Section"):
        switch = page.get_by_role("radiogroup", name="Section").get_by_role("radio", name=tab, exact=True)
        watch.click("Errors: open a view", switch, f"{tab}, round {turn}")
        settle(page)
        if not page.get_by_role("radiogroup", name="View").count():
            _within_view(watch, "Errors", f"{tab}, round {turn}")
            continue
        for view in watch.choices("View"):
            watch.click(
                "Errors: open a view", page.get_by_role("radio", name=view, exact=True), f"{view}, round {turn}"
            )
            _within_view(watch, "Errors", f"{view}, round {turn}")


def _within_view(watch: Stopwatch, page_name: str, detail: str) -> None:
    page = watch.page
    watch.click("Correct a label", page.get_by_role("button", name="Change it"))
    watch.click(f"{page_name}: pick a part", page.locator(f".g-fix{_OTHERS} b").first, f"a fix, {detail}")
    parts = page.locator(f".g-summary [data-pick]{_OTHERS}:visible")
    watch.click(f"{page_name}: pick a part", parts.nth(parts.count() * 2 // 3), detail)
    watch.click(f"{page_name}: open a dialogue", page.locator(f"[data-later] [data-pick]{_OTHERS}").first, detail)


def _checks(watch: Stopwatch, turn: int) -> None:
    """Compare is offered only where the dataset has two runs."""
    for name, section in (("Models", "Compare"), ("Data", "Warnings")):
        watch.open(name)
        settle(watch.page)
        if watch.page.get_by_role("radio", name=section, exact=True).count():
            watch.switch("Compare and Warnings: open", section)
            _within_view(watch, "Compare and Warnings", f"{section}, round {turn}")


def _label(watch: Stopwatch, turn: int) -> None:
    watch.open("Label")
    for queue in watch.choices("Queue"):
        watch.switch("Label: queue or section", queue)
    for section in watch.choices("Section"):
        watch.switch("Label: queue or section", section)


def _demo(watch: Stopwatch, turn: int) -> None:
    watch.open("Demo")
    for section in [*watch.choices("What to do with this dialogue"), *watch.choices("Section")]:
        first = not turn and section in ("Flows", "Four models")  # each has work to do once for a run
        watch.switch(f"Demo: {section}, the first time" if first else "Demo: section", section)
    for text in ("帮我查查明天天气", "算了放歌吧", "周杰伦的", "导航去机场"):
        watch.enter("Demo: typed turn", watch.page.get_by_test_id("stChatInputTextArea"), text)


def _transfers(page: Page, server: Server) -> dict[str, str]:
    def seconds(action: Callable[[], object], until: str) -> str:
        page.wait_for_timeout(1000)
        began = time.perf_counter()
        action()
        page.wait_for_function("words => document.body.innerText.includes(words)", arg=until, timeout=300_000)
        return f"{time.perf_counter() - began:.1f}"

    page.goto(f"{server.url}/data?tab=export")
    settle(page)
    found = {"Export the dataset, s": seconds(page.get_by_role("button", name="Prepare the file").click, "Download\n")}
    page.goto(f"{server.url}/data")
    settle(page)
    upload = page.locator("input[type=file]")
    found["Preview CCKS2018's file, s"] = seconds(lambda: upload.set_input_files(corpus_file("CCKS2018")), ": 12,000")
    settle(page)
    choose(page, "Into the dataset", "uploaded")
    page.get_by_text("New dialogues: 12,000").wait_for()
    settle(page)
    return found | {"Import it, s": seconds(page.locator(".st-key-import button").click, "Imported.")}


def _api(server: Server) -> float:
    times = []
    with closing(HTTPConnection("127.0.0.1", server.port)) as connection:
        for number in range(100):
            began = time.perf_counter()
            connection.request("POST", "/api/predict", json.dumps({"turns": ["放一首歌", f"第{number}个"]}))
            assert "intent" in json.load(connection.getresponse())
            times.append(1000 * (time.perf_counter() - began))
    return median(times)


def _peak(server: Server) -> str:
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    return f"{int(status.partition('VmHWM:')[2].split()[0]) * 1024 / 1e9:.2f}"
