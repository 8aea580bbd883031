"""Records the screenshots of docs/walkthrough.md from the real app, on the sample.

    python -m benchmarks.walkthrough [FOLDER]

The analysis takes minutes. With FOLDER, the analysed workspace is kept there, and a second recording starts from it.
"""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image
from playwright.sync_api import Page, expect, sync_playwright

from benchmarks.common import command
from tests.browser.driving import ROOT, Server, choose, launch, settle

_IMAGES = ROOT / "docs" / "images"
_DATASET = "assistant"
_WIDTH, _HEIGHT, _HEADER = 1400, 1300, 40
_REVIEWED = 20
_PATIENCE = 900_000  # milliseconds, for a training or an analysis


@contextmanager
def app_on(workspace: Path, address: str) -> Iterator[Page]:
    """Serves the workspace, and gives a browser's page at that address, under the name Li."""
    server = Server(workspace)
    try:
        with sync_playwright() as playwright:
            size = {"width": _WIDTH, "height": _HEIGHT}
            page = launch(playwright).new_page(base_url=server.url, viewport=size, locale="en-US")
            page.set_default_timeout(60_000)
            page.goto(address)
            page.get_by_role("textbox", name="Your name").fill("Li")
            page.keyboard.press("Enter")
            settle(page)
            page.reload()  # which drops any remark about the name
            yield page
    finally:
        server.kill()


def save(page: Page, name: str, *, down_to: str) -> None:
    """Saves the page as far down as the first match of that selector, in 256 colours so that the file is small."""
    page.wait_for_selector(down_to)
    page.evaluate("document.activeElement.blur()")
    page.mouse.move(0, 0)
    page.wait_for_timeout(1500)
    settle(page)
    box = page.locator(down_to).first.bounding_box()
    assert box
    bottom = min(round(box["y"] + box["height"]) + 12, _HEIGHT)
    shot = Image.open(BytesIO(page.screenshot())).convert("RGB").crop((0, _HEADER, _WIDTH, bottom))
    shot.quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=2, dither=Image.Dither.NONE).save(
        _IMAGES / f"{name}.png", optimize=True
    )


def import_and_train(page: Page, table: Path) -> None:
    page.locator("input[type=file]").set_input_files(table)
    page.wait_for_selector(".st-key-import button:enabled")
    choose(page, "Into the dataset", _DATASET)
    save(page, "import", down_to=".st-key-import button")
    page.locator(".st-key-import button").click()
    page.get_by_text("Imported.").wait_for()
    page.get_by_role("link", name="Models").click()
    page.locator(".st-key-train button").click()
    page.wait_for_selector(".g-trust > div", timeout=_PATIENCE)
    expect(page.get_by_role("button", name="Cancel")).to_have_count(0, timeout=_PATIENCE)
    save(page, "train", down_to=".g-trust")


def find_errors(page: Page) -> None:
    page.wait_for_selector(".g-fix", timeout=_PATIENCE)
    save(page, "causes", down_to=".g-dialogue")
    page.goto(f"/explore?dataset={_DATASET}&text=算了&split=test&dialogue=paper-4-2&turn=2")
    save(page, "explore", down_to=".g-dialogue")


def correct(page: Page) -> None:
    """Reviews the likeliest wrong training labels. The sample's key `meant` stands in for a person's judgement."""
    lines = (ROOT / "gisnn" / "sample" / "dialogues.jsonl").read_text("utf-8").splitlines()
    meant = {
        f"{at}:{dialogue['id']}": turn.get("meant")
        for dialogue in map(json.loads, lines)
        for at, turn in enumerate(dialogue["turns"])
    }
    page.goto(f"/errors?dataset={_DATASET}&view=labels&split=train")
    row = page.locator(".g-row[aria-current]")
    for reviewed in range(_REVIEWED):
        place = row.get_attribute("data-pick") or ""
        settle(page)
        if reviewed == 1:
            save(page, "correct", down_to=".g-dialogue")
        agreed = page.get_by_text(f"The evidence says “{meant[place]}”").count()
        page.get_by_role("button", name="Change it" if agreed else "Keep it").click()
        expect(row).not_to_have_attribute("data-pick", place, timeout=60_000)


def retrain_and_compare(page: Page) -> None:
    page.get_by_role("link", name="Models").click()
    print(page.get_by_text("Labels changed since run 1").inner_text())
    page.get_by_role("button", name="Retrain").click()
    page.get_by_text("continued from run 1").wait_for(timeout=_PATIENCE)
    expect(page.get_by_role("button", name="Cancel")).to_have_count(0, timeout=_PATIENCE)
    page.reload()
    save(page, "retrain", down_to=".g-runs")
    page.goto(f"/models?dataset={_DATASET}&tab=compare")
    save(page, "compare", down_to=".g-summary")


def record(scratch: Path, kept: Path) -> None:
    first, second, analysed = scratch / "first.db", scratch / "second.db", kept / "analysed.db"
    table = scratch / f"{_DATASET}.csv"
    command("fetch", "sample", "--db", first)  # or the app would add the sample itself, and train and analyse it too
    command("export", table, "--dataset", "sample", "--no-annotators", "--db", first)
    with app_on(first, "/data") as page:
        import_and_train(page, table)
    if not analysed.exists():
        kept.mkdir(parents=True, exist_ok=True)
        command("errors", "--dataset", _DATASET, "--db", first)
        command("fixes", "--dataset", _DATASET, "--db", first)
        command("backup", analysed, "--db", first)
    command("restore", analysed, "--yes", "--db", second)
    with app_on(second, f"/errors?dataset={_DATASET}") as page:
        find_errors(page)
        correct(page)
        retrain_and_compare(page)


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        record(Path(folder), Path(sys.argv[1] if sys.argv[1:] else folder))
