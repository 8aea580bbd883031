// The labelling desk: turns keys and clicks into changes of a Desk. The desk_*.js files are joined in front of this one.
const KEYS = {
  s: "skip", arrowright: "skip", b: "back", arrowleft: "back", z: "undo", u: "undo", f: "flag",
  e: "mend", h: "history", a: "all", "/": "search", "?": "help", arrowup: "up", arrowdown: "down", escape: "close",
};
const WITHOUT_AN_ITEM = ["back", "undo", "help", "close", "dismiss", "restart", "revisit"];
// These leave the turn on screen, or close its text box. What has been typed there is saved, not dropped.
const LEAVING = ["label", "add", "skip", "back", "up", "down", "focus", "revisit", "flag", "mend", "history", "help"];

// Streamlit blocks the page with a dialog when the server is gone. The desk works on, and says what is waiting.
function closeConnectionDialog() {
  if (document.querySelector("[data-test-connection-state=PINGING_SERVER]")) {
    document.querySelector("[data-testid=stDialog] button[aria-label=Close]")?.click();
  }
}

class Controls {
  constructor(root) {
    this.root = root;
    this.listening = new AbortController();
    const on = (target, type, listener) =>
      target.addEventListener(type, listener, { capture: true, signal: this.listening.signal });
    on(window, "keydown", (event) => this.key(event));
    on(window, "beforeunload", (event) => this.desk.outbox.actions.length && event.preventDefault());
    on(window, "pointerdown", () => (this.tabbed = false));
    on(root, "mousedown", (event) => {
      if (!event.target.closest("button")) return;
      event.preventDefault(); // the button gets no focus, so Enter stays ours
      document.activeElement?.blur(); // which commits a name in the sidebar, or an input method's composition
    });
    on(root, "click", (event) => {
      const { do: command, with: argument } = event.target.closest("[data-do]")?.dataset ?? {};
      // The second click of a double click would land on the next sample.
      if (command && (event.detail < 2 || command === "back")) this.run(command, argument);
    });
    on(root, "input", () => this.draw((this.view.chosen = null)));
    this.timer = setInterval(() => this.draw(this.desk.tick()), 500);
    this.watcher = new MutationObserver(() => root.isConnected && closeConnectionDialog());
    this.watcher.observe(document.body, { childList: true });
  }

  stop() {
    this.listening.abort();
    this.watcher.disconnect();
    clearInterval(this.timer);
  }

  receive(answer, send) {
    if (this.view?.html !== answer.html) this.view = new View(this.root, answer.html);
    if (this.desk?.identity !== answer.desk) {
      const same = this.desk?.answer.outboxes[0] === answer.outboxes[0];
      const outbox = same ? this.desk.outbox : new Outbox(answer.outboxes, answer.stamp.annotator);
      this.desk = new Desk(answer.desk, outbox);
      document.activeElement?.blur(); // the link or control that led here would keep the keys to itself
    }
    this.desk.send = send;
    this.desk.receive(answer);
    this.draw();
  }

  draw() {
    this.view.draw(this.desk);
  }

  key(event) {
    const { target } = event;
    if (!this.root.isConnected || event.isComposing || event.keyCode === 229 || event.altKey || !event.key) return;
    const key = folded(event.key);
    this.tabbed ||= key === "tab";
    let command;
    if (this.root.contains(target) && target.matches("input")) command = this.typed(key, event);
    else if (target.closest?.("input:not([type=checkbox], [type=radio]), textarea, [role=dialog], [role=listbox]")) return;
    else if (key === "enter" && this.tabbed && target.closest?.("button, a, summary")) return; // not one that was clicked
    else if (event.ctrlKey || event.metaKey) command = key === "z" && !event.shiftKey && ["undo"];
    else if (key === "enter") command = this.desk.item && this.desk.offer && ["label", this.desk.offer];
    else if (KEYS[key]) command = [KEYS[key]];
    else {
      const digit = /^\d$/.test(key) ? key : !event.shiftKey && event.code.match(/^Digit(\d)$/)?.[1];
      const intent = digit && this.desk.answer.intents.find((intent) => intent.digit === Number(digit));
      command = intent && ["label", intent.name];
    }
    if (!command) return;
    event.preventDefault();
    event.stopPropagation();
    if (!event.repeat || command[0] === "choose") this.run(...command);
  }

  // The command for a key in one of the desk's own text boxes.
  typed(key, { target, shiftKey }) {
    const text = target.value.trim();
    if (key === "escape") return ["close"];
    if (target.dataset.part !== "search") return key === "enter" && ["submit"];
    if (key === "arrowup" || key === "arrowdown") return ["choose", key === "arrowup" ? -1 : 1];
    if (key !== "enter") return false;
    const { choices, choice } = this.view;
    if (shiftKey && text) return choices.find(([command]) => command === "add") ?? choices[0];
    return choice ?? ["choose", 1]; // a first Enter on a new name only chooses it, so that a typo adds no intent
  }

  run(command, argument) {
    const { desk, view } = this;
    if (!desk.ready || !(desk.item || WITHOUT_AN_ITEM.includes(command))) return;
    const { panel, focus, item } = desk;
    const typed = ["mend", "flag"].includes(panel) ? view.part(panel).value : "";
    const toggle = (name) => (desk.panel = panel === name ? null : name);
    const write = (name, text) => {
      view.part(name).value = text;
      if (toggle(name)) this.draw(), view.part(name).focus();
    };
    const commands = {
      label: () => desk.label(argument),
      add: () => desk.label(argument, { isNew: true }),
      skip: () => desk.skip(),
      back: () => desk.moveTo(desk.at - 1),
      undo: () => desk.undo(),
      flag: () => write("flag", ""),
      mend: () => write("mend", desk.turn(desk.focus).text),
      submit: () => (panel === "mend" ? desk.mend(typed) : (desk.flag(typed), desk.moveTo(desk.at + 1))),
      history: () => toggle("history"),
      help: () => toggle("help"),
      close: () => (desk.panel = null),
      dismiss: () => desk.refusals.clear(),
      search: () => view.part("search").focus(),
      choose: () => (view.chosen = (view.chosen ?? (view.choice ? 0 : -1)) + argument),
      up: () => desk.moveFocus(-1),
      down: () => desk.moveFocus(1),
      focus: () => (desk.focus = Number(argument)),
      later: () => (desk.later = true),
      twin: () => desk.together.delete(Number(argument)) || desk.together.add(Number(argument)),
      all: () => (desk.together = new Set(desk.together.size < desk.twins.length ? desk.twins.map(([id]) => id) : [])),
      restart: () => desk.restart(argument),
      revisit: () => desk.revisit(...argument.split(" ").map(Number)),
    };
    const leaving = LEAVING.includes(command) && ["mend", "flag"].includes(panel);
    if (leaving) desk.panel = null;
    if (leaving && panel === "mend") desk.mend(typed);
    commands[command]();
    if (leaving && panel === "flag" && typed.trim()) desk.flag(typed, item.id); // last, since a label answers a flag
    if (desk.panel === "history" && (command === "history" || desk.focus !== focus)) desk.ask();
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
  const root = parentElement.querySelector(".g-desk");
  if (controls?.root !== root || controls.listening.signal.aborted) {
    controls?.stop();
    controls = new Controls(root);
  }
  const own = controls;
  own.receive(data, (request) => setStateValue("request", request));
  return () => root.isConnected || own.stop();
}
