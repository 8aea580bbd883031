// The labelling desk: turns keys and clicks into changes of a Desk. The desk_*.js files are joined in front of this one.
const KEYS = {
  enter: "accept", s: "skip", arrowright: "skip", b: "back", arrowleft: "back", z: "undo", u: "undo", f: "flag",
  e: "mend", h: "history", a: "all", "/": "search", "?": "help", arrowup: "up", arrowdown: "down", escape: "close",
};
const WITHOUT_AN_ITEM = ["back", "undo", "help", "close", "restart", "revisit"];

class Controls {
  constructor(root) {
    this.root = root;
    this.listening = new AbortController();
    const on = (target, type, listener) =>
      target.addEventListener(type, listener, { capture: true, signal: this.listening.signal });
    on(window, "keydown", (event) => this.key(event));
    on(window, "beforeunload", (event) => this.desk.outbox.actions.length && event.preventDefault());
    on(root, "mousedown", (event) => event.target.closest("button") && event.preventDefault()); // Enter stays ours
    on(root, "click", (event) => {
      const { do: command, with: argument } = event.target.closest("[data-do]")?.dataset ?? {};
      if (command) this.run(command, argument);
    });
    on(root, "input", () => this.draw((this.view.chosen = 0)));
    this.timer = setInterval(() => this.draw(this.desk.tick()), 500);
  }

  stop() {
    this.listening.abort();
    clearInterval(this.timer);
  }

  receive(answer, send) {
    if (this.view?.html !== answer.html) this.view = new View(this.root, answer.html);
    if (this.desk?.identity !== answer.desk) {
      const outbox = this.desk?.answer.outbox === answer.outbox ? this.desk.outbox : new Outbox(answer.outbox);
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
    const key = event.key.toLowerCase();
    let command;
    if (this.root.contains(target) && target.matches("input")) command = this.typed(key, event);
    else if (target.closest?.("input:not([type=checkbox], [type=radio]), textarea, [role=dialog], [role=listbox]")) return;
    else if (key === "enter" && target.closest?.("button, a, summary")) return;
    else if (event.ctrlKey || event.metaKey) command = key === "z" && !event.shiftKey && ["undo"];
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
    const intent = shiftKey ? text : this.view.found[this.view.chosen]?.name;
    return key === "enter" && intent && ["label", intent];
  }

  run(command, argument) {
    const { desk, view } = this;
    if (!desk.ready || !(desk.item || WITHOUT_AN_ITEM.includes(command))) return;
    const toggle = (panel) => (desk.panel = desk.panel === panel ? null : panel);
    const write = (panel, text) => {
      view.part(panel).value = text;
      if (toggle(panel)) this.draw(), view.part(panel).focus();
    };
    const commands = {
      label: () => desk.label(argument),
      accept: () => desk.accept(),
      skip: () => desk.skip(),
      back: () => desk.moveTo(desk.at - 1),
      undo: () => desk.undo(),
      flag: () => write("flag", ""),
      mend: () => write("mend", desk.turn(desk.focus).text),
      submit: () => desk[desk.panel](view.part(desk.panel).value),
      history: () => toggle("history"),
      help: () => toggle("help"),
      close: () => (desk.panel = null),
      search: () => view.part("search").focus(),
      choose: () => (view.chosen += argument),
      up: () => desk.moveFocus(-1),
      down: () => desk.moveFocus(1),
      focus: () => (desk.focus = Number(argument)),
      later: () => (desk.later = true),
      twin: () => desk.together.delete(Number(argument)) || desk.together.add(Number(argument)),
      all: () => (desk.together = new Set(desk.together.size < desk.twins.length ? desk.twins.map(([id]) => id) : [])),
      restart: () => desk.restart(argument),
      revisit: () => desk.revisit(...argument.split(" ").map(Number)),
    };
    const focused = desk.focus;
    commands[command]();
    if (desk.panel === "mend" && desk.focus !== focused) desk.panel = null; // its box holds the other turn's text
    if (desk.panel === "history" && (command === "history" || desk.focus !== focused)) desk.ask();
    if (["label", "submit", "close"].includes(command)) {
      view.part("search").value = "";
      view.chosen = 0;
      if (document.activeElement.matches("input")) document.activeElement.blur();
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
