"""The figures of docs/data.md: importing and exporting by command, and importing in a running app."""

import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

from benchmarks.common import command, corpus_file
from commands.printing import print_table
from db.importing import import_dialogues
from db.store import Store
from gisnn import formats
from gisnn.dialogue import Dialogue, Turn
from tests.browser.driving import Server, choose, launch, settle

_REPEATS = 3


def in_the_app(folder: Path) -> tuple[float, float]:
    """Seconds from choosing the file to its preview, and from the Import button to the count of what was added."""
    store, seconds = Store(folder / "app.db"), []
    import_dialogues(store, "default", [("first", [Dialogue([Turn("你好")])])])  # or the sample would start training
    server = Server(store.backend.path)
    try:
        with sync_playwright() as playwright:
            page = launch(playwright).new_page()
            for repeat in range(_REPEATS):
                page.goto(f"{server.url}/data")
                time.sleep(4)  # the server's own start, and the page's scripts
                began = time.perf_counter()
                page.locator("input[type=file]").set_input_files(corpus_file("CCKS2018"))
                page.wait_for_function("document.body.innerText.includes('dialogues: 12,000')")
                previewed = time.perf_counter() - began
                settle(page)
                choose(page, "Into the dataset", f"copy{repeat}")
                time.sleep(1)
                began = time.perf_counter()
                page.locator(".st-key-import button").click()
                page.wait_for_function("document.body.innerText.includes('Added 12,000')")
                seconds.append((previewed, time.perf_counter() - began))
    finally:
        server.kill()
    return median(first for first, _ in seconds), median(second for _, second in seconds)


def by_command(folder: Path, copies: int) -> list[float]:
    dialogues = formats.read_file(corpus_file("CCKS2018")).dialogues
    many = [Dialogue(one.turns, f"{copy}-{one.id}") for copy in range(copies) for one in dialogues]
    file, workspace = folder / f"{copies}.jsonl", ("--db", folder / f"{copies}.db")
    file.write_bytes(formats.write(many, "native").data)
    steps = [("import", file), ("import", file), ("export", folder / "out.jsonl"), ("export", folder / "out.csv")]
    return [command(*step, *workspace).seconds for step in steps]


def main() -> None:
    with TemporaryDirectory() as temporary:
        folder = Path(temporary)
        preview, write = in_the_app(folder)
        print(f"In the app, 12,000 dialogues: preview {preview:.2f} s, import {write:.2f} s.\n")
        rows = [(f"{12_000 * copies:,}", *(f"{one:.1f} s" for one in by_command(folder, copies))) for copies in (1, 10)]
        print_table(["Dialogues", "Import", "Import again", "Export native", "Export CSV"], rows)


if __name__ == "__main__":
    main()
