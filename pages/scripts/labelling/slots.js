// Draws the spans and the slots into templates/labelling/spans.html, and gives the commands for their keys.
const SLOT_LETTERS = "qwrtdgviopjk"; // those that nothing else uses, the left hand's first, since the right has the mouse
const SLOTS_A_PAGE = 2 * SLOT_LETTERS.length; // with and without Shift; each full stop pressed first turns a page
const SPAN_KEYS = { c: "caret", n: "nextSpan", y: "keepSpans", m: "mendName" };
const CARET_STEPS = { arrowleft: -1, arrowright: 1, home: -Infinity, end: Infinity };

// Gives each key's slot, or null. The browser remembers them, so that no key changes as slots come and go.
function slotsByKey({ slots, slot_order, outboxes }, outbox, known) {
  const key = `gisnn-slot-keys:${outboxes.at(-1)}`;
  if (!known) outbox.stored((storage) => (known = JSON.parse(storage.getItem(key))));
  const names = [...new Set([...(slot_order ?? []), ...slots.map(({ name }) => name)])];
  const places = (known ?? []).map((name) => (names.includes(name) ? name : null));
  for (const name of names.filter((name) => !places.includes(name))) places[places.includes(null) ? places.indexOf(null) : places.length] = name;
  if (String(places) !== String(known)) outbox.stored((storage) => storage.setItem(key, JSON.stringify(places)));
  return places;
}

class SlotView {
  constructor(view) {
    this.view = view;
    this.selection = new TurnSelection(view.part("turns"));
    this.words = view.part("span-words").dataset;
    this.page = 0;
    this.nudged = false; // whether a slot's key has just been pressed with nothing selected
  }

  get editor() {
    return this.view.labelling.spans;
  }

  get selected() {
    const now = this.selection.in(this.view.labelling.focus);
    return now && now.start < now.end ? now : null;
  }

  get enterSavesAlone() {
    return this.editor.isTask || Boolean(this.editor.draft && !this.view.labelling.offer);
  }

  // Gives the command for a key, or nothing if the key means what it does in a dataset without slots.
  key(key, { shiftKey, code }) {
    const { selection, view } = this;
    const active = selection.in(view.labelling.focus);
    if (key in CARET_STEPS) return (active || shiftKey) && ["moveCaret", [CARET_STEPS[key], shiftKey]];
    if (key === "enter") return (shiftKey || this.enterSavesAlone) && ["acceptSpans"];
    if (key === "escape") return !view.labelling.panel && ["deselect"];
    if (key === "x") return [active && this.editor.shown.length ? "unmark" : "noSpans"];
    if (key === "delete" || key === "backspace") return active && ["unmark"];
    if (key === "." || (code === "Period" && !shiftKey)) return ["turnPage"]; // an input method types 。
    if (SPAN_KEYS[key]) return [SPAN_KEYS[key]];
    const letter = key.length === 1 ? SLOT_LETTERS.indexOf(key) : -1;
    const slot = letter >= 0 && view.labelling.slotKeys[this.page * SLOTS_A_PAGE + shiftKey * SLOT_LETTERS.length + letter];
    return slot && ["slot", slot];
  }

  commands(argument) {
    const { editor, selection, page } = this;
    const { labelling } = this.view;
    const startingAt = (spans, start) => spans.find((span) => span.start === Number(start));
    const select = (span) => span && selection.set(labelling.focus, span.start, span.end);
    const done = (at) => (selection.caret ? selection.set(labelling.focus, at, at) : selection.clear());
    Object.assign(this, { page: 0, nudged: false });
    return {
      caret: () => (selection.clear(), selection.move(labelling.focus, 0, false)),
      moveCaret: () => selection.move(labelling.focus, ...argument),
      deselect: () => (selection.in(labelling.focus) ? selection.clear() : editor.state === "undone" && editor.drop()),
      nextSpan: () => {
        const from = selection.in(labelling.focus)?.end ?? 0;
        select(editor.shown.find((span) => span.end > from) ?? editor.shown[0]);
      },
      pickSpan: () => this.selected || select(startingAt(editor.shown, argument)),
      turnPage: () => (this.page = (page + 1) % Math.ceil(labelling.slotKeys.length / SLOTS_A_PAGE)),
      slot: () => {
        const range = this.selected;
        this.nudged = !range;
        if (range) editor.mark(range, argument), done(range.end);
      },
      unmark: () => {
        const range = argument ? startingAt(editor.shown, argument) : selection.in(labelling.focus);
        const touched = editor.shown.findLast((span) => span.start <= range.start && range.start <= span.end);
        editor.unmark(range.start < range.end ? range : (touched ?? range));
        done(range.start);
      },
      noSpans: () => (editor.edit([]), selection.clear()),
      keepSpans: () => editor.state !== "unknown" && editor.edit(editor.shown),
      acceptSpans: () => editor.accept(),
      mendName: () => {
        const { misheard } = editor;
        const span = argument ? startingAt(misheard, argument) : (startingAt(misheard, this.selected?.start) ?? misheard[0]);
        if (span) editor.mendName(span);
      },
    };
  }

  colour(slot) {
    return `--c:${this.view.labelling.answer.slots.find(({ name }) => name === slot)?.colour ?? "#999999"}`;
  }

  // Gives the turn with the spans that are to be drawn on it.
  marked(turn) {
    const { editor } = this;
    return turn.id === this.view.labelling.focus ? { ...turn, spans: editor.shown, tentative: ["suggested", "undone"].includes(editor.state) } : turn;
  }

  // Gives a bubble's content. Slots' names are drawn by the style sheet, so its text is the turn's and nothing else.
  text({ id, text, spans, tentative }) {
    const focused = id === this.view.labelling.focus;
    const parts = (spans ?? []).flatMap((span, at) => [
      wordsOf(text, { start: spans[at - 1]?.end ?? 0, end: span.start }),
      el(
        `mark.g-marking${tentative ? ".g-tentative" : ""}`,
        { style: this.colour(span.label), "data-do": focused && "pickSpan", "data-with": span.start },
        wordsOf(text, span),
        el("small", { "data-slot": span.label }),
        focused && el("button", { "data-do": "unmark", "data-with": span.start, title: this.words.remove, "aria-label": this.words.remove }),
      ),
    ]);
    return [...parts, wordsOf(text, { start: spans?.at(-1)?.end ?? 0 })];
  }

  // Says what an action does about spans, for the Enter button and the list of recent actions.
  counted(spans) {
    return !spans ? this.words.open : spans.length ? this.words.some.replace("#", spans.length) : this.words.none;
  }

  draw() {
    const { editor, view, words } = this;
    const { focus, slotKeys, offer } = view.labelling;
    const { state, shown, isTask, misheard } = editor;
    const button = (command, key, text, argument) => el("button", { "data-do": command, "data-with": argument }, el("kbd", {}, key), text);
    const tied = state === "suggested" && !isTask;
    const saying = this.nudged ? "nudge" : { suggested: tied && offer ? "tied" : "suggested" }[state] ?? state;
    const empty = !shown.length && words[`${saying}None`];
    const now = this.selection.in(focus); // read before anything is painted, since it makes the browser lay out the page
    const removing = Boolean(now); // X then removes one span, not all
    view.paint("span-state", [saying, state, empty, isTask, removing, shown.length > 0], () => [
      el(`span.g-${saying}`, { title: empty || words[saying] }, empty || words[saying]),
      tied && button("keepSpans", "Y", words.keep),
      shown.length > 0 && (removing ? button("unmark", "X", words.remove) : button("noSpans", "X", words.clear)),
      state === "unknown" && !isTask && button("noSpans", "X", words.clear),
      state === "edited" && !isTask && button("acceptSpans", "Shift+Enter", words.alone),
    ]);
    view.paint("misheard", misheard, () =>
      misheard.map(({ start, words: heard, value }, at) =>
        button("mendName", at ? "" : "M", el("span", { title: words.mend }, el("span.g-faint", {}, heard), ` → ${value}`), start),
      ),
    );
    const keyOf = (place) => {
      const letter = SLOT_LETTERS[place % SLOT_LETTERS.length].toUpperCase();
      const stops = Math.floor(place / SLOTS_A_PAGE) - this.page;
      return stops < 0 ? "" : `${". ".repeat(stops)}${place % SLOTS_A_PAGE < SLOT_LETTERS.length ? "" : "⇧"}${letter}`;
    };
    const turned = view.paint("slots", [slotKeys, this.page, view.labelling.answer.slots], () =>
      slotKeys.map(
        (name, place) =>
          name !== null &&
          el("button", { "data-do": "slot", "data-with": name, style: this.colour(name), title: name }, el("kbd", {}, keyOf(place)), el("span", {}, name)),
      ),
    );
    const palette = view.part("slots");
    if (turned) palette.scrollTop = [...palette.children].find((node) => node.firstChild.textContent)?.offsetTop - 8;
    palette.classList.toggle("g-armed", removing && now.start < now.end);
    this.selection.drawCaret(focus);
  }
}
