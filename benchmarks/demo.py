"""How long the demo takes to answer a typed turn, in a real browser, and how long the report takes.

`python -m benchmarks.demo [WORKSPACE]`. A workspace that is named is kept, so a second run trains nothing.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
from playwright.sync_api import Page, sync_playwright

from benchmarks.common import command, corpus_file
from commands.printing import print_table
from db.datasets import SAMPLE, all_datasets, dataset_named
from db.dialogues import stored_dialogues
from db.runs import active_run
from db.store import Store
from gisnn.formats import read_file
from tests.browser.driving import Server, launch, settle
from workflows.training import train_run
from workflows.transfer import add_sample, import_readings

_DIALOGUES, _TURNS = 1, 15

# From the Enter key until the frame that shows the turn's intent has been painted.
_WATCH = """count => { window.answered = new Promise((resolve) => {
  addEventListener("keydown", (event) => {
    const look = () => {
      const steps = document.querySelectorAll(".g-step[data-intent]");
      const shown = steps.length === count && !document.querySelector(".g-right, .g-wrong");
      shown ? setTimeout(() => resolve(performance.now() - event.timeStamp)) : requestAnimationFrame(look);
    };
    requestAnimationFrame(look);
  }, { once: true, capture: true });
}); }"""


def trained_workspace(path: Path, corpora: dict[str, str]) -> Store:
    """The sample and these corpora, by dataset name, each with a run of the default model."""
    store = Store(path)
    add_sample(store)
    for name, corpus in corpora.items():
        if name not in [dataset.name for dataset in all_datasets(store)]:
            import_readings(store, name, [read_file(corpus_file(corpus))])
    for dataset in all_datasets(store):
        if not active_run(dataset):
            train_run(dataset)
    return store


def waits(page: Page, address: str, texts: list[str]) -> list[float]:
    """Milliseconds for each turn of one dialogue."""
    page.goto(address)
    found = []
    for count, text in enumerate(texts, 1):
        page.get_by_test_id("stChatInputTextArea").fill(text)
        settle(page)
        page.wait_for_timeout(800)  # nobody types faster
        page.evaluate(_WATCH, count)
        page.keyboard.press("Enter")
        found.append(page.evaluate("window.answered"))
    return found


def main(folder: Path) -> None:
    store = trained_workspace(Path(next(iter(sys.argv[1:]), folder / "demo.db")), {"nlpcc": "NLPCC 2018"})
    server, rows = Server(store.backend.path), []
    try:
        with sync_playwright() as playwright:
            page = launch(playwright).new_page(viewport={"width": 1280, "height": 720})
            for name in (SAMPLE, "nlpcc"):
                tested = [one.dialogue for one in stored_dialogues(dataset_named(store, name))]
                texts = [turn.text for one in tested if one.split == "test" for turn in one.turns if turn.is_sample]
                address = f"{server.url}/demo?dataset={name}"
                times = [waits(page, address, texts[at * _TURNS :][:_TURNS]) for at in range(_DIALOGUES)]
                report = command("report", folder / "report.html", "--db", store.backend.path, "--dataset", name)
                spread = [f"{value:.0f}" for value in np.percentile(times, (50, 95, 100))]
                rows.append([name, np.size(times), *spread, f"{report.seconds:.1f}"])
    finally:
        server.kill()
    print_table(["dataset", "turns typed", "median ms", "95th percentile", "slowest", "gisnn report, s"], rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
