// Shows HTML that the templates have escaped, and reports the data-pick of whatever is chosen in it.
// In an element with data-later and data-earlier, keys step through the picks, and pick those values at the ends.
const STEPS = { j: 1, ArrowRight: 1, k: -1, ArrowLeft: -1 };
const BUSY = "input:not([type=checkbox]), textarea, select, [role=slider], [role=radio], [role=dialog]";
const DOUBLE_CLICK_MS = 650;

// Covers the place of a click for a moment, so that a second click cannot reach whatever the first one puts there.
function shield({ clientX, clientY }) {
  const cover = Object.assign(document.createElement("div"), { className: "g-click-shield" });
  Object.assign(cover.style, { left: `${clientX}px`, top: `${clientY}px` });
  cover.onwheel = () => cover.remove();
  cover.onmousedown = (event) => event.preventDefault(); // the focus stays where the first click put it
  document.body.append(cover);
  setTimeout(() => cover.remove(), DOUBLE_CLICK_MS);
}

export default function ({ data, parentElement, setTriggerValue }) {
  const root = parentElement.querySelector(".g-picker");
  const rows = () => [...root.querySelectorAll("[data-later] [data-pick]")];
  const current = () => rows().find((row) => row.hasAttribute("aria-current"));
  const mark = (row) => {
    current()?.removeAttribute("aria-current");
    row.setAttribute("aria-current", "true");
    const list = row.closest(".g-list");
    if (!list || (row === rows()[0] && !list.scrolled)) return;
    const top = row.offsetTop; // the list alone scrolls, and the page stays where it is
    list.scrollTop = Math.min(Math.max(list.scrollTop, top + row.offsetHeight - list.clientHeight), top);
  };

  if (root.shown !== data) {
    const focused = root.contains(document.activeElement) && document.activeElement.dataset.pick;
    // Reading or setting a scroll position lays the page out at once, so only a box that has been scrolled is touched.
    const boxes = () => [...root.querySelectorAll(".g-list, .g-scroll")];
    const scrolled = boxes().map((box) => box.scrolled);
    root.innerHTML = root.shown = data;
    boxes().forEach((box, at) => {
      box.onscroll = () => (box.scrolled = [box.scrollLeft, box.scrollTop]);
      if ((box.scrolled = scrolled[at])) box.scrollTo(...box.scrolled);
    });
    [...root.querySelectorAll("[data-pick]")].find((one) => one.dataset.pick === focused)?.focus({ preventScroll: true });
    // Keys may run ahead of the server, whose answer to an earlier one must not pull the mark back.
    const ahead = Date.now() - root.steppedAt < 1000 && rows().find((row) => row.dataset.pick === root.stepped);
    if (ahead || current()) mark(ahead || current());
  }

  root.onclick = (event) => {
    const picked = event.target.closest("[data-pick]");
    root.stepped = null;
    if (!picked) return;
    if (event.detail) shield(event); // a key has no detail
    setTriggerValue("picked", picked.dataset.pick || "&");
  };
  root.onkeydown = (event) => {
    if (event.key === "Enter" && event.target.matches("[data-pick]:not(button)")) root.onclick(event);
  };

  document.removeEventListener("keydown", root.step);
  root.step = (event) => {
    const step = STEPS[event.key];
    const list = root.isConnected && root.querySelector("[data-later]");
    if (!step || !list || event.isComposing || event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.target.closest(BUSY) && !(event.key.length === 1 && event.target.matches("[role=radio]"))) return;
    event.preventDefault();
    const next = rows()[rows().indexOf(current()) + step];
    if (next) mark(next);
    root.stepped = next ? next.dataset.pick : step > 0 ? list.dataset.later : list.dataset.earlier;
    root.steppedAt = Date.now();
    if (root.stepped) setTriggerValue("picked", root.stepped);
  };
  document.addEventListener("keydown", root.step);
  return () => document.removeEventListener("keydown", root.step);
}
