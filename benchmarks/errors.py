"""Times each stage of the analysis as the Errors page shows it, beside one training.

python -m benchmarks.errors CORPUS [--repeats 3]
"""

import argparse
import shutil
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from playwright.sync_api import Browser, sync_playwright

from benchmarks.common import FILES, command, corpus_file
from commands.printing import print_table
from db.data.datasets import Dataset, dataset_named
from db.labelling import labels
from db.models.runs import chosen_run
from db.queries import samples
from db.queries.freshness import relabelled, stage_of
from db.workspace.jobs import open_jobs, recent_jobs
from db.workspace.store import Store
from tests.browser.driving import Server, launch, settle, visit
from workflows import jobs

Times = Iterator[tuple[str, float]]

_CORRECTIONS = 10
_READING = 8  # seconds on Overview before the Errors page is opened
_POLL = 0.1


def wait_for(dataset: Dataset, task: str) -> None:
    while any(job.task == task for job in open_jobs(dataset)):
        time.sleep(_POLL)
    last = next(job for job in recent_jobs(dataset) if job.task == task)
    assert last.status == "done", last


def on_the_page(browser: Browser, dataset: Dataset) -> Times:
    """Opens the page of a run that has never been analysed, and again after some corrections."""
    server = Server(dataset.store.backend.location)
    try:
        with browser.new_context(locale="en-US") as context:
            page = context.new_page()
            page.set_default_timeout(600_000)
            page.goto(server.url)
            settle(page)
            time.sleep(_READING)
            began = time.perf_counter()
            visit(page, f"{server.url}/errors")
            for title, shown in (("first causes and suspects", "First results"), ("refined", "Refined results")):
                page.wait_for_function("(text) => document.body.textContent.includes(text)", arg=shown, polling=50)
                yield f"on the page: {title}", time.perf_counter() - began
            wait_for(dataset, "analyse")
            yield "the whole analysis", time.perf_counter() - began
            wait_for(dataset, "plan")
            yield "with the plan of fixes", time.perf_counter() - began

            visit(page, server.url)
            for one in samples.by_doubt(dataset, chosen_run(dataset), _CORRECTIONS):
                labels.record(dataset, one.turn_id, str(one.suggested), annotator="benchmark")
            began = time.perf_counter()
            visit(page, f"{server.url}/errors")
            while relabelled(dataset, chosen_run(dataset)):
                time.sleep(_POLL)
            yield f"stored again after {_CORRECTIONS} corrections", time.perf_counter() - began
            wait_for(dataset, "refresh")
    finally:
        server.finish()


def from_a_cold_start(dataset: Dataset) -> Times:
    """Starts the job with no process waiting, as when the page is opened the moment that the app has started."""
    began = time.perf_counter()
    jobs.start(dataset, "analyse")
    while stage_of(chosen_run(dataset)) == "none" and open_jobs(dataset):
        time.sleep(_POLL)
    yield "first stage stored, from a new process", time.perf_counter() - began
    job = recent_jobs(dataset)[0]
    jobs.cancel(dataset, job.id)
    while dataset.store.backend.is_present(job.process):
        time.sleep(_POLL)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", choices=FILES)
    parser.add_argument("--repeats", type=int, default=1, help="the median of this many is given")
    given = parser.parse_args()
    times: dict[str, list[float]] = {}
    with TemporaryDirectory() as folder, sync_playwright() as playwright, launch(playwright) as browser:
        trained = Path(folder) / "trained.db"
        command("import", corpus_file(given.corpus), "--db", trained)
        training = command("train", "--db", trained).seconds
        for at, cold in enumerate([False, True] * given.repeats):
            with closing(Store(shutil.copy(trained, trained.with_stem(f"copy-{at}")))) as store:
                dataset = dataset_named(store, "default")
                for title, seconds in from_a_cold_start(dataset) if cold else on_the_page(browser, dataset):
                    times.setdefault(title, []).append(seconds)
    found = {"gisnn train": training} | {title: median(own) for title, own in times.items()}
    table = [[title, f"{seconds:.1f}", f"{seconds / training:.2f}"] for title, seconds in found.items()]
    print_table([given.corpus, "seconds", "trainings"], table)


if __name__ == "__main__":
    main()
