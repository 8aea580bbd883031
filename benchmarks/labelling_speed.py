"""Times the labelling page in headless Chromium, on CCKS2018 with the default queue and settings.

    python -m benchmarks.labelling_speed

Times run from the key's own time stamp to the end of the frame that shows its effect.
"""

import tempfile
import time
from itertools import pairwise
from pathlib import Path
from statistics import median, quantiles

from playwright.sync_api import sync_playwright

from benchmarks.common import command, corpus_file
from commands.printing import print_table
from db.data.datasets import Dataset, dataset_named
from db.data.intents import all_intents
from db.labelling import labels
from db.workspace.jobs import recent_jobs
from db.workspace.store import Store
from tests.browser.driving import Server, launch
from tests.browser.labelling import LabellingPage

_KILLS = 3


def press(labelling: LabellingPage, count: int, seconds: float) -> list[dict]:
    before, began = len(labelling.presses), time.perf_counter()
    for at in range(count):
        time.sleep(max(began + at * seconds - time.perf_counter(), 0))
        labelling.press("12"[at % 3 == 0])
    return labelling.presses[before:]


def stored(dataset: Dataset, presses: list[dict]) -> int:
    """Counts the keys that gave exactly one label: the key's intent, on the text that was on screen."""
    names = {str(intent.digit): intent.name for intent in all_intents(dataset)}
    return sum(
        [(entry.text, entry.intent) for entry in labels.log(dataset, key["item"])] == [(key["text"], names[key["key"]])]
        for key in presses
        if key["item"]
    )


def timed(labelling: LabellingPage, dataset: Dataset, count: int, seconds: float) -> list[object]:
    press(labelling, count, seconds)
    labelling.saved()
    labelling.page.wait_for_timeout(200)
    presses = labelling.presses[-count:]
    gap = median(second["at"] - first["at"] for first, second in pairwise(presses))
    row: list[object] = [f"{count} keys, {gap:.0f} ms apart", stored(dataset, presses)]
    for effect in ("next", "saved"):
        times = [key[effect] for key in presses if key.get(effect)]
        row.append(f"{median(times):.0f} / {quantiles(times, n=20)[-1]:.0f}")
    return row


def killed(labelling: LabellingPage, dataset: Dataset, server: Server) -> list[object]:
    presses = press(labelling, 30, 0.03)
    server.kill()
    labelling.page.wait_for_timeout(500)
    shown = presses[: len(presses) - int(labelling.root.get_attribute("data-unsaved"))]
    survived = stored(dataset, shown)
    server.start()
    labelling.saved()
    return [len(presses), len(shown), survived, stored(dataset, presses)]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        path = Path(folder) / "workspace.db"
        command("import", corpus_file("CCKS2018"), corpus_file("ccks2018/unlabelled.txt"), "--db", path)
        command("train", "--db", path)
        dataset, server = dataset_named(Store(path), "default"), Server(path)
        try:
            page = launch(playwright).new_page(viewport={"width": 1440, "height": 900})
            page.set_default_timeout(90_000)
            labelling = LabellingPage(page, server.url, "")
            page.wait_for_timeout(5000)  # the server loads torch as it starts
            openings = []
            for _ in range(5):
                began = time.perf_counter()
                labelling.reload()
                openings.append(time.perf_counter() - began)
            speeds = [timed(labelling, dataset, 90, 0.4), timed(labelling, dataset, 200, 0.03)]
            trainings = sum(job.task == "train" for job in recent_jobs(dataset)) - 1
            kills = [killed(labelling, dataset, server) for _ in range(_KILLS)]
        finally:
            server.kill()
    print(f"From a reload to the first sample: {median(openings):.2f} s. Retrainings started: {trainings}.\n")
    print_table(["keys", "right labels", "to next item, ms (median / 95%)", "to saved, ms (median / 95%)"], speeds)
    print()
    print_table(["keys before kill -9", "shown as saved", "of those on disk", "on disk once after a restart"], kills)


if __name__ == "__main__":
    main()
