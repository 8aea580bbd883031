// Keeps the ticks of a list in the browser, and fills in the bar above it. The list is other elements' HTML, anywhere
// in the same container, with an input[data-tick] in each row. See pages/views/bulk/ticking.py.
const ROW = ".g-tickable, tr";
const TYPING = "input:not([type=checkbox]), textarea, select, [role=dialog]";

// Without `everything`, `ids` are the ticked rows. With it, they are the unticked ones. `serial` names the selection.
const fresh = (name, everything) => ({ name, everything, ids: [], serial: Math.random().toString(36).slice(2) });

function stored(key) {
  try {
    return JSON.parse(sessionStorage.getItem(key));
  } catch {
    return null;
  }
}

function store(key, ticks) {
  try {
    sessionStorage.setItem(key, JSON.stringify(ticks));
  } catch {
    // Without storage the ticks last until the page is left.
  }
}

export default function ({ data, parentElement, setStateValue, setTriggerValue }) {
  const root = parentElement.querySelector(".g-ticks");
  const area = root.closest('[class*="st-key-ticking-"]');
  const key = `gisnn-ticks-${data.key}`;
  const boxes = () => [...area.querySelectorAll("input[data-tick]:enabled")];
  const idOf = (box) => Number(box.dataset.tick);
  const part = (name) => root.querySelector(`[data-part=${name}]`);

  const holds = (ticks) => ticks?.name === data.name && ticks.serial !== data.spent;
  if (!holds(root.ticks)) {
    if (stored(key)?.serial === data.spent) store(key, null);
    root.ticks = [stored(key)].find(holds) ?? fresh(data.name, data.everything);
    root.anchor = null;
  }
  const { ticks } = root;
  const members = data.members && new Set(data.members);
  const ids = new Set(members ? ticks.ids.filter((id) => members.has(id)) : ticks.ids);
  const isTicked = (id) => ids.has(id) !== ticks.everything;

  function draw() {
    const shown = boxes();
    for (const box of shown) {
      box.checked = isTicked(idOf(box));
      box.closest(ROW)?.classList.toggle("g-ticked-row", box.checked);
    }
    const here = shown.filter((box) => box.checked).length;
    const listed = [...ids].reduce((sum, id) => sum + (data.sizes[id] ?? 1), 0);
    const count = Math.max(ticks.everything ? data.total - listed : listed, 0);
    Object.assign(part("page"), { checked: here > 0 && here === shown.length, indeterminate: here % shown.length > 0 });
    for (const said of root.querySelectorAll("[data-template]")) {
      said.textContent = said.dataset.template.replace("#", count.toLocaleString("en"));
    }
    part("all").hidden = count >= data.total;
    root.querySelectorAll("[data-most]").forEach((button) => (button.disabled = count > Number(button.dataset.most)));
    root.querySelectorAll("[data-over]").forEach((note) => (note.hidden = count <= Number(note.dataset.over)));
    area.toggleAttribute("data-ticked", count > 0);
  }

  function report() {
    ticks.ids = [...ids];
    if (data.live) setStateValue("ticks", { ...ticks });
  }

  function changed() {
    report();
    store(key, ticks);
    draw();
  }

  function tick(some, on) {
    some.forEach((id) => (on === ticks.everything ? ids.delete(id) : ids.add(id)));
    changed();
  }

  function tickAll(everything) {
    ids.clear();
    ticks.everything = everything;
    root.anchor = null;
    changed();
  }

  // With shift, it does the same to every row since the last one, across pages where the list's order is known.
  function toggle(box, shift) {
    const id = idOf(box);
    const order = data.members ?? boxes().map(idOf);
    const ends = [order.indexOf(root.anchor), order.indexOf(id)];
    const ranged = shift && Math.min(...ends) >= 0;
    root.anchor = id;
    tick(ranged ? order.slice(Math.min(...ends), Math.max(...ends) + 1) : [id], !isTicked(id));
  }

  // It listens on the way down, so that a tick does not also open its row. The whole cell of a box takes the click.
  function clicked(event) {
    const box = event.target.closest(".g-tick")?.querySelector("input[data-tick]:enabled");
    if (!box) return;
    event.stopPropagation();
    toggle(box, event.shiftKey);
  }

  function pressed(event) {
    const busy = event.isComposing || event.repeat || event.ctrlKey || event.metaKey || event.altKey;
    if (event.key?.toLowerCase() !== "x" || busy || event.target.closest(TYPING)) return;
    const row = area.querySelector("[data-pick][aria-current]")?.closest(ROW);
    const box = row?.querySelector("input[data-tick]:enabled");
    if (box) toggle(box, event.shiftKey);
  }

  if (root.shown !== data.html) root.innerHTML = root.shown = data.html;
  root.onclick = (event) => {
    const { part: name, action } = event.target.closest("[data-part], [data-action]")?.dataset ?? {};
    if (name === "page") tick(boxes().map(idOf), event.target.checked);
    else if (name === "all" || name === "none") tickAll(name === "all");
    else if (action) setTriggerValue("acted", { ...ticks, ids: [...ids], action });
  };

  root.stop?.();
  const stopping = new AbortController();
  const rows = new MutationObserver((changes) => changes.some(({ target }) => !root.contains(target)) && draw());
  area.addEventListener("click", clicked, { capture: true, signal: stopping.signal });
  document.addEventListener("keydown", pressed, { signal: stopping.signal });
  rows.observe(area, { childList: true, subtree: true });
  root.stop = () => stopping.abort(rows.disconnect());
  draw();
  const known = data.reported;
  if (data.live && (known ? known !== ticks.serial : ids.size > 0 || ticks.everything !== data.everything)) report();
  return root.stop;
}
