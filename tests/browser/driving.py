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
STREAMLIT = [
    sys.executable,
    "-m",
    "streamlit",
    "run",
    str(ROOT / "app.py"),
    "--server.headless=true",
    "--server.port",
]


def chromium_path():
    names = [os.environ.get("GISNN_CHROMIUM"), "chromium", "chromium-browser", "google-chrome"]
    return next((path for name in names if name and (path := shutil.which(name))), None)


def launch(playwright):
    quiet = [
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--disable-quic",
    ]
    return playwright.chromium.launch(executable_path=chromium_path(), args=quiet)


class Server:
    """The app on a free loopback port. `command` ends with the option that takes the port."""

    def __init__(self, workspace, command=GISNN, folder=None):
        self.port, self.workspace, self.command = free_port(), workspace, command
        self.url, self.log = f"http://127.0.0.1:{self.port}", (folder or Path(workspace).parent) / "app.log"
        self.start()

    def start(self):
        with self.log.open("a") as log:
            self.process = psutil.Popen(
                [*self.command, str(self.port)],
                env=os.environ | {"GISNN_DB": str(self.workspace)},
                cwd=self.log.parent,
                stdout=log,
                stderr=subprocess.STDOUT,
            )
        for _ in range(1200):
            assert self.process.poll() is None, self.log.read_text()
            with suppress(OSError), urllib.request.urlopen(f"{self.url}/_stcore/health", timeout=1):
                return
            time.sleep(0.05)
        raise TimeoutError(self.log.read_text())

    def kill(self):
        """As `kill -9` would, and its jobs too."""
        with suppress(psutil.Error):
            for process in [*self.process.children(recursive=True), self.process]:
                with suppress(psutil.Error):
                    process.kill()
        self.process.wait()


def settle(page):
    """Waits until the page has been drawn and no script is running."""
    page.wait_for_selector("h1, .g-notice", state="attached")
    page.wait_for_selector("[data-test-script-state=notRunning]", state="attached")


def choose(page, label, option):
    """Picks an option of the select box with that label, or types a new one."""
    box = page.get_by_role("combobox", name=label, exact=True)
    box.click()
    box.fill(option)
    page.get_by_role("option").filter(has_text=option).first.click()
