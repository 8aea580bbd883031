"""Times page actions, from the click or key until the answer has been painted, and says where the time went."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from statistics import median

import psutil
from playwright.sync_api import Locator, Page

from commands.printing import print_table
from db.workspace.store import Store

# The script's end is the last thing that the server sends; two frames later all before it has been painted.
# A page that watches a job also runs by itself. Such a run is passed over if it ends before the action, or
# just ahead of the action's run.
_WATCH = """() => {
  const app = document.querySelector("[data-test-script-state]");
  const ended = () => app.dataset.testScriptState === "notRunning";
  window.note ??= (event) => Object.assign(window, { last: event.timeStamp, waited: null });
  for (const type of ["click", "keydown"]) addEventListener(type, note, true);
  window.watching?.disconnect();
  window.watching = new MutationObserver(() => {
    const action = window.last;
    const painted = () => action === window.last && ended() && (window.waited ??= performance.now() - action);
    if (ended()) requestAnimationFrame(() => requestAnimationFrame(painted));
  });
  watching.observe(app, { attributeFilter: ["data-test-script-state"] });
}"""


@dataclass(frozen=True, order=True)
class Timing:
    """A Timing is one action's wait, and the CPU time spent on it, in milliseconds."""

    waited: float
    app: float  # in all threads of the app's process, without a PostgreSQL server's
    browser: float  # in the page's main thread
    title: str
    detail: str


class Stopwatch:
    def __init__(self, page: Page, store: Store, app: psutil.Process) -> None:
        self.page, self.store, self.app = page, store, app
        self.timings: list[Timing] = []
        self.devtools = page.context.new_cdp_session(page)
        self.devtools.send("Performance.enable", {"timeDomain": "threadTicks"})

    def time(self, title: str, detail: str, action: Callable[[], object]) -> None:
        with self.store.write():
            self.page.wait_for_timeout(250)
        self.page.evaluate(_WATCH)
        before = self._spent()
        action()
        waited = self.page.wait_for_function("window.waited", polling=50).json_value()
        app, browser = (now - then for now, then in zip(self._spent(), before, strict=True))
        self.timings.append(Timing(waited, app, browser, title, detail))
        assert not self.page.locator(".g-notice.g-error, [data-testid=stException]").count(), (title, detail)

    def click(self, title: str, target: Locator, detail: str = "") -> None:
        if target.count():
            self.time(title, detail or " ".join(target.inner_text().split())[-20:], target.click)

    def switch(self, title: str, name: str) -> None:
        self.click(title, self.page.get_by_role("radio", name=name, exact=True).first)

    def enter(self, title: str, box: Locator, text: str) -> None:
        box.fill(text)
        self.time(title, text, lambda: box.press("Enter"))

    def open(self, name: str) -> None:
        self.click("Open a page", self.page.get_by_role("link", name=name, exact=True), name)

    def choices(self, group: str) -> list[str]:
        """Gives the options of a switch, with the one on show last."""
        first, *others = self.page.get_by_role("radiogroup", name=group).get_by_role("radio").all_inner_texts()
        return [*others, first]

    def summary(self) -> dict[str, str]:
        """Gives the median and the longest wait of each kind of action."""
        waits = defaultdict(list)
        for one in self.timings:
            waits[one.title].append(one.waited)
        return {title: f"{median(own):.0f} / {max(own):.0f}" for title, own in waits.items()}

    def print_slowest(self, count: int) -> None:
        slowest = sorted(self.timings, reverse=True)[:count]
        rows = [[one.title, one.detail, *(f"{ms:.0f}" for ms in (one.waited, one.app, one.browser))] for one in slowest]
        print_table(["Slowest actions", "", "Wait, ms", "App's CPU", "Browser's CPU"], rows)
        print(flush=True)

    def _spent(self) -> tuple[float, float]:
        metrics = {one["name"]: one["value"] for one in self.devtools.send("Performance.getMetrics")["metrics"]}
        return 1000 * sum(self.app.cpu_times()[:2]), 1000 * metrics["TaskDuration"]
