// Turns the labelling page's keys and clicks into changes of a Labelling. player.js, speech_keys.js and the files in
// labelling/ are joined in front.
const KEYS = {
  s: "skip", arrowright: "skip", b: "back", arrowleft: "back", z: "undo", u: "undo", f: "flag",
  e: "mend", h: "history", a: "all", "/": "search", "?": "help", arrowup: "up", arrowdown: "down", escape: "close",
};
const WITHOUT_AN_ITEM = ["back", "undo", "help", "close", "dismiss", "restart", "revisit"];
// These leave the turn on screen, or close its text box. What has been typed there is saved, not dropped.
const LEAVING = ["label", "add", "skip", "back", "up", "down", "focus", "revisit", "flag", "mend", "history", "help", "acceptSpans", "mendName", "take"];
const REPEATING = ["choose", "moveCaret"]; // only these follow a held key

// Streamlit blocks the page with a dialog when the server is gone. Labelling goes on, and the page says what is waiting.
function closeConnectionDialog() {
  if (document.querySelector("[data-test-connection-state=PINGING_SERVER]")) {
    document.querySelector("[data-testid=stDialog] button[aria-label=Close]")?.click();
  }
}

class Controls {
  constructor(root) {
    this.root = root;
    this.player = new Player(root);
    this.listening = new AbortController();
    const on = (target, type, listener) =>
      target.addEventListener(type, listener, { capture: true, signal: this.listening.signal });
    on(window, "keydown", (event) => this.key(event));
    on(window, "beforeunload", (event) => this.labelling.outbox.actions.length && event.preventDefault());
    on(window, "pointerdown", () => (this.tabbed = false));
    on(root, "mousedown", (event) => {
      const { slots } = this.view;
      const button = event.target.closest("button");
      if (slots && !button && event.detail === 1 && !event.shiftKey) slots.selection.clear(); // or a drag would carry it off
      if (!button) return;
      event.preventDefault(); // the button gets no focus, so Enter stays ours
      if (button.matches("[data-clip] button, [data-do=play]")) return; // a text that is being mended keeps the caret
      document.activeElement?.blur(); // which commits a name in the sidebar, or an input method's composition
    });
    on(window, "mouseup", () => {
      const now = this.view.slots?.selection.read();
      if (now && now.start < now.end && now.turn !== this.labelling.focus) this.run("focus", now.turn);
    });
    on(document, "selectionchange", () => this.view.slots && this.draw());
    on(root, "click", (event) => {
      if (this.player.click(event)) return;
      const { do: command, with: argument } = event.target.closest("[data-do]")?.dataset ?? {};
      // The second click of a double click would land on the next sample.
      if (command && (event.detail < 2 || command === "back")) this.run(command, argument);
    });
    on(root, "input", () => this.draw((this.view.chosen = null)));
    this.timer = setInterval(() => this.draw(this.labelling.tick()), 500);
    this.watcher = new MutationObserver(() => root.isConnected && closeConnectionDialog());
    this.watcher.observe(document.body, { childList: true });
  }

  stop() {
    this.listening.abort();
    this.player.close();
    this.watcher.disconnect();
    clearInterval(this.timer);
  }

  receive(answer, send) {
    if (this.view?.html !== answer.html) this.view = new View(this.root, answer.html, this.player);
    if (this.labelling?.identity !== answer.labelling) {
      const same = this.labelling?.answer.outboxes[0] === answer.outboxes[0];
      const outbox = same ? this.labelling.outbox : new Outbox(answer.outboxes, answer.stamp.annotator);
      this.labelling = new Labelling(answer.labelling, outbox);
      document.activeElement?.blur(); // the link or control that led here would keep the keys to itself
    }
    this.labelling.send = send;
    this.labelling.receive(answer);
    this.draw();
  }

  draw() {
    this.view.draw(this.labelling);
  }

  key(event) {
    const { target } = event;
    if (!this.root.isConnected || isForeign(event)) return;
    const key = folded(event.key);
    let command;
    if (this.root.contains(target) && target.matches("input")) command = this.typed(key, event);
    else if (takesText(target)) command = null;
    else if (key === "enter" && this.tabbed && target.closest?.("button, a, summary")) return; // not one that was clicked
    else if (key === " " && this.tabbed && takesSpace(target)) return;
    else if (event.ctrlKey || event.metaKey) command = key === "z" && !event.shiftKey && ["undo"];
    else command = (this.labelling.ready && this.labelling.item && this.view.slots?.key(key, event)) || this.plain(key, event);
    this.tabbed ||= key === "tab" && !command;
    if (!command) return;
    event.preventDefault();
    event.stopPropagation();
    if (!event.repeat || REPEATING.includes(command[0])) this.run(...command);
  }

  // Gives the command for a key that has nothing to do with spans.
  plain(key, event) {
    const { shiftKey, code } = event;
    if (this.labelling.uses.alternatives && alternativeAt(event) >= 0) {
      const alternative = this.labelling.alternatives.listed[alternativeAt(event)];
      return alternative && ["take", alternative.text]; // and no label, even on a keyboard where Shift types the digits
    }
    if (key === " ") return this.labelling.uses.clips && ["play"];
    if (key === "enter") return this.labelling.item && this.labelling.offer && ["label", this.labelling.offer];
    if (KEYS[key]) return [KEYS[key]];
    const digit = /^\d$/.test(key) ? key : !shiftKey && code.match(/^Digit(\d)$/)?.[1];
    const intent = digit && this.labelling.answer.intents.find((intent) => intent.digit === Number(digit));
    return intent && ["label", intent.name];
  }

  // Gives the command for a key in one of this component's own text boxes.
  typed(key, { target, shiftKey }) {
    const text = target.value.trim();
    if (key === "escape") return ["close"];
    if (key === "tab") return target.dataset.part === "mend" && !shiftKey && this.view.speech.clip && ["play"];
    if (target.dataset.part !== "search") return key === "enter" && ["submit"];
    if (key === "arrowup" || key === "arrowdown") return ["choose", key === "arrowup" ? -1 : 1];
    if (key !== "enter") return false;
    const { choices, choice } = this.view;
    if (shiftKey && text) return choices.find(([command]) => command === "add") ?? choices[0];
    return choice ?? ["choose", 1]; // a first Enter on a new name only chooses it, so that a typo adds no intent
  }

  run(command, argument) {
    const { labelling, view } = this;
    if (!labelling.ready || !(labelling.item || WITHOUT_AN_ITEM.includes(command))) return;
    const { panel, focus, item } = labelling;
    const typed = ["mend", "flag"].includes(panel) ? view.part(panel).value : "";
    const toggle = (name) => (labelling.panel = panel === name ? null : name);
    const write = (name, text) => {
      view.part(name).value = text;
      if (toggle(name)) this.draw(), view.part(name).focus();
    };
    const commands = {
      label: () => labelling.label(argument),
      add: () => labelling.label(argument, { isNew: true }),
      skip: () => labelling.skip(),
      back: () => labelling.moveTo(labelling.at - 1),
      undo: () => labelling.undo(),
      flag: () => write("flag", ""),
      mend: () => write("mend", labelling.turn(labelling.focus).text),
      submit: () => (panel === "mend" ? labelling.mend(typed) : (labelling.flag(typed), labelling.moveTo(labelling.at + 1))),
      take: () => labelling.mend(argument),
      play: () => view.speech.clip && this.player.toggle(view.speech.clip),
      history: () => toggle("history"),
      help: () => toggle("help"),
      close: () => (labelling.panel = null),
      dismiss: () => labelling.refusals.clear(),
      search: () => view.part("search").focus(),
      choose: () => (view.chosen = (view.chosen ?? (view.choice ? 0 : -1)) + argument),
      up: () => labelling.moveFocus(-1),
      down: () => labelling.moveFocus(1),
      focus: () => (labelling.focus = Number(argument)),
      later: () => (labelling.later = true),
      alike: () => labelling.together.delete(Number(argument)) || labelling.together.add(Number(argument)),
      all: () => (labelling.together = new Set(labelling.together.size < labelling.similar.length ? labelling.similar.map(([id]) => id) : [])),
      restart: () => labelling.restart(argument),
      revisit: () => labelling.revisit(...argument.split(" ").map(Number)),
      ...view.slots?.commands(argument),
    };
    const leaving = LEAVING.includes(command) && ["mend", "flag"].includes(panel);
    if (leaving) labelling.panel = null;
    if (leaving && panel === "mend") labelling.mend(typed);
    commands[command]();
    if (leaving && panel === "flag" && typed.trim()) labelling.flag(typed, item.id); // last, since a label answers a flag
    labelling.spans.settle();
    if (labelling.panel === "history" && (command === "history" || labelling.focus !== focus)) labelling.ask();
    if (["label", "add", "submit", "close"].includes(command)) {
      if (document.activeElement.matches("input")) document.activeElement.blur();
      view.part("search").value = "";
      view.chosen = null;
    }
    this.draw();
  }
}

let controls;

export default function ({ data, parentElement, setStateValue }) {
  const root = parentElement.querySelector(".g-labelling");
  if (controls?.root !== root || controls.listening.signal.aborted) {
    controls?.stop();
    controls = new Controls(root);
  }
  const own = controls;
  own.receive(data, (request) => setStateValue("request", request));
  return () => root.isConnected || own.stop();
}
