"""Takes the README's screenshot from the running app, on the sample."""

from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

from benchmarks.common import command
from tests.browser.driving import Server, launch, settle

_FILE = Path(__file__).parents[1] / "docs" / "images" / "explore.png"


def main() -> None:
    with TemporaryDirectory() as folder, sync_playwright() as playwright:
        workspace = Path(folder) / "workspace.db"
        command("fetch", "sample", "--db", workspace)
        command("train", "--dataset", "sample", "--db", workspace)
        server = Server(workspace)
        try:
            page = launch(playwright).new_page(viewport={"width": 1520, "height": 800}, locale="en-US")
            page.goto(f"{server.url}/explore?text=算了&split=test&dialogue=paper-4-2&turn=2")
            page.wait_for_selector(".g-current")
            page.get_by_role("textbox", name="Your name").fill("Li")
            page.keyboard.press("Enter")
            settle(page)
            page.get_by_role("textbox", name="Your name").blur()
            page.locator(".g-current .g-token", has_text="歌").hover()
            page.wait_for_timeout(1500)
            page.screenshot(path=_FILE)
        finally:
            server.kill()


if __name__ == "__main__":
    main()
