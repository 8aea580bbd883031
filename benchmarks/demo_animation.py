"""Records docs/images/demo.gif from the real app, on the sample: `python -m benchmarks.demo_animation`."""

import tempfile
from io import BytesIO
from pathlib import Path

from PIL import Image
from playwright.sync_api import Page, sync_playwright

from benchmarks.common import command
from tests.browser.driving import ROOT, Server, launch, settle

_FILE = ROOT / "docs" / "images" / "demo.gif"
_TURNS = ("点一首筷子兄弟的歌", "父亲", "算了，明天下雨吗", "那后天呢")
_WIDTH, _HEIGHT, _SIDEBAR, _HEADER = 1230, 594, 231, 40
_SEEK = "time => document.getAnimations().forEach((one) => { one.pause(); one.currentTime = time; })"


class Recording:
    def __init__(self, page: Page) -> None:
        self.page = page
        self.frames: list[Image.Image] = []
        self.durations: list[int] = []

    def hold(self, milliseconds: int) -> None:
        shot = Image.open(BytesIO(self.page.screenshot())).convert("RGB")
        self.frames.append(shot.crop((_SIDEBAR, _HEADER, _WIDTH, _HEIGHT)))
        self.durations.append(milliseconds)

    def wait_for(self, selector: str) -> None:
        self.page.wait_for_selector(selector)
        self.page.mouse.move(0, 0)
        settle(self.page)
        self.page.wait_for_timeout(1000)

    def say(self, text: str) -> None:
        box = self.page.get_by_test_id("stChatInputTextArea")
        for length in range(1, len(text) + 1):
            box.fill(text[:length])
            self.hold(70 if length < len(text) else 350)
        box.press("Enter")
        self.wait_for(f".g-latest :text-is('{text}')")

    def save(self, path: Path) -> None:
        """All frames share one palette, so that each holds only what changed."""
        width, height = self.frames[0].size
        held = [frame for frame, duration in zip(self.frames, self.durations, strict=True) if duration >= 1000]
        sheet = Image.new("RGB", (width, height * len(held)))
        for at, frame in enumerate(held):
            sheet.paste(frame, (0, at * height))
        palette = sheet.quantize(255, Image.Quantize.MAXCOVERAGE, kmeans=2)
        first, *rest = [frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in self.frames]
        path.parent.mkdir(exist_ok=True)
        first.save(path, save_all=True, append_images=rest, duration=self.durations, loop=0)


def record(page: Page, url: str) -> Recording:
    recording = Recording(page)
    page.goto(f"{url}/demo?dataset=sample")
    recording.say(_TURNS[0])
    recording.frames.clear()  # it starts with the first turn, not with the example that an empty page shows
    recording.durations.clear()
    recording.hold(1000)
    for text in _TURNS[1:]:
        recording.say(text)
        for time in range(0, 700, 70):
            page.evaluate(_SEEK, time)
            recording.hold(50)
        recording.hold(2600)
    for left in (_TURNS[-2], _TURNS[-3]):  # back to the turn that needed its history
        page.get_by_role("button", name="Take back a turn").click()
        recording.wait_for(f".g-latest :text-is('{left}')")
    page.get_by_text("Same words").click()
    recording.wait_for(".g-stressed")
    recording.hold(3000)
    page.get_by_text("What if").click()
    recording.wait_for(".g-dial input")
    recording.hold(1200)
    for setting in [*range(19, -1, -1), *range(1, 21)]:
        page.get_by_role("slider").fill(f"{setting / 20:g}")
        page.get_by_role("slider").blur()
        recording.hold(1300 if setting in (0, 20) else 70)
    return recording


def main(workspace: Path) -> None:
    command("fetch", "sample", "--db", workspace)
    command("train", "--dataset", "sample", "--db", workspace)
    server = Server(workspace)
    try:
        with sync_playwright() as playwright:
            page = launch(playwright).new_page(viewport={"width": _WIDTH, "height": 720}, locale="en-US")
            record(page, server.url).save(_FILE)
    finally:
        server.kill()
    print(f"{_FILE}: {_FILE.stat().st_size / 1e6:.2f} MB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch) / "demo.db")
