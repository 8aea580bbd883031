"""Starts the app and drives it. The benchmarks use this too."""

import os
import shutil
import subprocess
import sys
import time
import urllib.request
from contextlib import suppress
from pathlib import Path

import psutil

from tests.postgresql import free_port

ROOT = Path(__file__).parents[2]
GISNN = [sys.executable, str(ROOT / "cli.py"), "app", "--no-browser", "--port"]
STREAMLIT = [sys.executable, "-m", "streamlit", "run", str(ROOT / "app.py"), "--server.headless=true", "--server.port"]
_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]

# The code of a widget or a picker is fetched after the script has ended. A skeleton stands for a widget until then.
_SETTLED = """() => document.querySelector("h1, .g-notice")
  && document.querySelector("[data-test-script-state=notRunning]")
  && !document.querySelector("[data-testid=stSkeleton]")
  && [...document.querySelectorAll(".g-picker")].every((picker) => "shown" in picker)"""

# This goes to an address as the Back button does, and answers when the page's script has started.
_VISIT = """(address) => new Promise((started) => {
  const observer = new MutationObserver(() => started(observer.disconnect()));
  observer.observe(document, { subtree: true, attributeFilter: ["data-test-script-state"] });
  history.pushState(null, "", address);
  dispatchEvent(new PopStateEvent("popstate"));
})"""

# A second click is timed in the page, since a busy machine could hold one from outside back until it is a new click.
_CLICK_AGAIN = """() => addEventListener("click", ({ clientX, clientY }) => {
  window.clickedAgain = new Promise((done) => setTimeout(() => {
    const again = new MouseEvent("click", { bubbles: true, detail: 2, clientX, clientY });
    done(document.elementFromPoint(clientX, clientY).dispatchEvent(again));
  }, 500));
}, { capture: true, once: true })"""


def chromium_path(*preferred):
    names = [os.environ.get("GISNN_CHROMIUM"), *preferred, "chromium", "chromium-browser", "google-chrome"]
    names.append("chromium-headless-shell")
    return next((path for name in names if name and (path := shutil.which(name))), None)


def launch(playwright, path=None, flags=()):
    return playwright.chromium.launch(executable_path=path or chromium_path(), args=[*_QUIET, *flags])


class Server:
    """A Server is the app on a free loopback port. `command` ends with the option that takes the port."""

    def __init__(self, workspace, command=GISNN, folder=None):
        self.port, self.workspace, self.command = free_port(), workspace, command
        self.url, self.log = f"http://127.0.0.1:{self.port}", (folder or Path(workspace).parent) / "app.log"
        self.start()

    def spawn(self):
        with self.log.open("a") as log:
            return psutil.Popen(
                [*self.command, str(self.port)],
                env=os.environ | {"GISNN_DB": str(self.workspace)},
                cwd=self.log.parent,
                stdout=log,
                stderr=subprocess.STDOUT,
            )

    def start(self):
        self.process = self.spawn()
        for _ in range(1200):
            assert self.process.poll() is None, self.log.read_text()
            with suppress(OSError), urllib.request.urlopen(f"{self.url}/_stcore/health", timeout=1):
                return
            time.sleep(0.05)
        raise TimeoutError(self.log.read_text())

    def kill(self):
        """Ends the app and its jobs as `kill -9` would."""
        self.kill_jobs()
        with suppress(psutil.Error):
            self.process.kill()
        self.process.wait()

    def kill_jobs(self):
        with suppress(psutil.Error):
            for process in self.process.children(recursive=True):
                with suppress(psutil.Error):
                    process.kill()

    def finish(self):
        """Ends a test's use of the app, and fails if its log has a traceback."""
        self.kill()
        self._check_log()

    def _check_log(self):
        logged = self.log.read_text()
        self.log.write_text("")
        assert "Traceback" not in logged, logged


def settle(page):
    """Waits until the page has been drawn, no script is running, and every widget has loaded."""
    page.wait_for_function(_SETTLED, polling=20)


def visit(page, address):
    """Goes to an address and waits for its page. An app that is open keeps its session, which halves the cost."""
    if page.url.startswith("http"):
        settle(page)
        page.evaluate(_VISIT, address)
    else:
        page.goto(address)
    settle(page)


def slow_double_click(target):
    """Clicks the target, and half a second later whatever is then in its place."""
    target.page.evaluate(_CLICK_AGAIN)
    target.click()
    target.page.evaluate("window.clickedAgain")


def choose(page, label, option):
    """Picks an option of the select box with that label, or types a new one."""
    box = page.get_by_role("combobox", name=label, exact=True)
    box.click()
    box.fill(option)
    page.get_by_role("option").filter(has_text=option).first.click()
