"""Drives the labelling page. The benchmark uses this too."""

# Before the page's own listener runs, notes which item is on screen at each key. Afterwards it notes when the next
# item has been painted, and when the page shows everything as saved.
_WATCH = """() => {
  window.presses = [];
  const labelling = () => document.querySelector(".g-labelling").dataset;
  const painted = (then) => requestAnimationFrame(() => setTimeout(() => then(performance.now())));
  addEventListener("keydown", (event) => {
    if (!/^\\d$/.test(event.key)) return;
    const text = document.querySelector(".g-sample .g-bubble")?.textContent;
    presses.push({ key: event.key, item: Number(labelling().item), text, at: event.timeStamp });
  }, true);
  new MutationObserver(() => {
    for (const press of presses) {
      if (!("next" in press) && labelling().item && Number(labelling().item) !== press.item) {
        press.next = null;
        painted((now) => (press.next = now - press.at));
      }
      if (!("saved" in press) && presses.indexOf(press) < presses.length - labelling().unsaved) {
        press.saved = null;
        painted((now) => (press.saved = now - press.at));
      }
    }
  }).observe(document, { subtree: true, attributeFilter: ["data-item", "data-unsaved"] });
}"""


class LabellingPage:
    def __init__(self, page, url, query="queue=order"):
        self.page, self.root = page, page.locator(".g-labelling")
        page.add_init_script(f"({_WATCH})()")
        page.goto(f"{url}/label?{query}")
        self.ready()

    def ready(self):
        """Waits until a sample is on screen and nothing is unsaved."""
        self.page.wait_for_selector('.g-labelling:not([data-item=""])[data-unsaved="0"]')

    def saved(self):
        self.page.wait_for_selector('.g-labelling[data-unsaved="0"]')

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def reload(self):
        self.page.reload()
        self.ready()

    @property
    def item(self):
        return int(self.root.get_attribute("data-item"))

    @property
    def presses(self):
        """Gives each digit pressed since the page loaded: key, item, text, and milliseconds to "next" and "saved"."""
        return self.page.evaluate("presses")

    def shown_as_saved(self):
        """Gives the turn ids of the recent labels that carry a tick."""
        rows = self.root.locator('[data-state="saved"]')
        return {int(turn) for turn in rows.evaluate_all("rows => rows.map((row) => row.dataset.with.split(' ')[1])")}
