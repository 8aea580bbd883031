"""Times twenty signed-in annotators, each at a label a second, while one training follows another.

One is in Chromium. Twenty browsers would need more cores than the server does, so the others are
`SocketAnnotator`s.
"""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path
from random import Random
from statistics import median, quantiles

from playwright.sync_api import Browser

from benchmarks.scale.socket_annotator import SocketAnnotator
from db.data.datasets import Dataset, dataset_named
from db.data.intents import all_intents
from db.labelling import labels
from db.workspace import accounts
from db.workspace.jobs import open_jobs, recent_jobs
from db.workspace.store import Store
from tests.browser.driving import Server
from tests.browser.labelling import LabellingPage
from workflows import jobs

_ANNOTATORS, _KEYS = 20, 90  # enough keys for everybody to reserve samples again
_PASSWORD = "for the benchmark"

_TYPE = """(count) => {
  const typing = setInterval(() => {
    document.body.dispatchEvent(new KeyboardEvent("keydown", { key: "12"[count % 2], bubbles: true }));
    if (!--count) clearInterval(typing);
  }, 1000);
}"""


def time_team(browser: Browser, workspace: str, scratch: Path) -> dict[str, str]:
    with closing(Store(workspace)) as store, ExitStack() as stack:
        dataset, names = dataset_named(store, "default"), [f"annotator {at}" for at in range(_ANNOTATORS)]
        for name in names:
            accounts.add(store, name, "annotator", _PASSWORD)
        server = Server(workspace, folder=scratch)
        stack.callback(server.kill)
        cookies, random, before = [], Random(0), sum(job.status == "done" for job in recent_jobs(dataset))
        for name in names:
            context = stack.enter_context(browser.new_context(viewport={"width": 1280, "height": 720}, locale="en-US"))
            context.request.post(server.url, form={"name": name, "password": _PASSWORD})
            cookies.append("; ".join(f"{one['name']}={one['value']}" for one in context.cookies()))
        shown = LabellingPage(context.new_page(), server.url, "")
        shown.page.wait_for_timeout(5000)  # the server loads torch as it starts
        others, began = [SocketAnnotator(server.port, cookie) for cookie in cookies[:-1]], time.perf_counter() + 2
        with ThreadPoolExecutor(len(others)) as pool:
            working = [pool.submit(labelling.work, began + random.random(), _KEYS) for labelling in others]
            shown.page.evaluate(_TYPE, _KEYS)
            while not all(one.done() for one in working):
                if not open_jobs(dataset):
                    jobs.start(dataset, "train", model="default", from_scratch=True)
                shown.page.wait_for_timeout(500)
        shown.saved()
        for job in open_jobs(dataset):
            jobs.cancel(dataset, job.id)
        for one in working:
            one.result()
        presses = [*(labelling.presses for labelling in others), shown.presses]
        pressed = [(name, key) for name, own in zip(names, presses, strict=True) for key in own]
        return {
            "Keys pressed": f"{len(pressed):,}",
            "Stored once, on the sample shown, under that name": f"{_right(dataset, pressed):,}",
            "Key to saved, ms: median / 95th percentile": _spread([key for _, key in pressed], "saved"),
            "The same in the browser alone": _spread(presses[-1], "saved"),
            "Key to next sample in the browser": _spread(presses[-1], "next"),
            "Trainings that ended meanwhile": str(sum(job.status == "done" for job in recent_jobs(dataset)) - before),
        }


def _spread(presses: list[dict], effect: str) -> str:
    times = [key[effect] for key in presses if key.get(effect)]
    return f"{median(times):.0f} / {quantiles(times, n=20)[-1]:.0f}"


def _right(dataset: Dataset, pressed: list[tuple[str, dict]]) -> int:
    intents = {str(intent.digit): intent.name for intent in all_intents(dataset)}
    return sum(
        [(one.annotator, one.text, one.intent) for one in labels.log(dataset, key["item"])]
        == [(name, key["text"], intents[key["key"]])]
        for name, key in pressed
        if key["item"]
    )
