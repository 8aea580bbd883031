// One annotator's progress through one queue. A key changes this at once, and the server catches up.
// workflows/desk.py has the other half of the exchange.
const RESEND_MS = 2000;
const POLL_MS = 6000;
const TRAIL = 200;

class Desk {
  constructor(identity, outbox) {
    Object.assign(this, { identity, outbox });
    this.items = new Map(); // by the sample's turn id
    this.turns = new Map(); // as the server last told of them
    this.hand = []; // the samples to come
    this.trail = []; // the samples shown so far
    this.at = 0; // the place on the trail; one past its end while there is nothing to show
    this.done = []; // the actions that can be undone
    this.rest = { undealt: 0, skipped: 0, reserved: 0 };
    this.ready = false;
    this.asked = null; // the request that has no answer yet
    this.sentAt = 0;
    this.arrive();
  }

  receive(answer) {
    this.answer = answer;
    const answered = this.asked && answer.serial === this.asked;
    if (answer.trouble) return; // it is sent again in a moment
    if (answered) this.asked = this.waitingSince = null;
    for (const [event, refusal] of Object.entries(answer.outcomes)) {
      if (refusal && this.outbox.has(event)) {
        this.refusal = refusal;
        this.done = this.done.filter((action) => action.event !== event);
      }
      this.outbox.remove(event);
    }
    for (const item of answer.items) {
      if (item.id !== this.item?.id) this.items.set(item.id, item); // a suggestion never changes under the finger
      for (const turn of item.turns) this.turns.set(turn.id, turn);
    }
    for (const turn of answer.changed) this.turns.set(turn.id, turn);
    this.hand = answer.hand;
    this.rest = answer.rest ?? this.rest;
    if (!this.ready && answer.recent && !this.outbox.actions.length) {
      this.done = answer.recent.filter((action) => this.items.has(action.item));
      this.trail = [...new Set(this.done.map((action) => action.item))].filter((id) => !this.hand.includes(id));
      this.at = this.trail.length;
      this.ready = true;
    }
    if (this.ready && !this.item) this.moveTo(this.at);
    this.forget();
    const lacking = !this.ready || this.hand.some((id) => !this.items.has(id));
    if (lacking || this.again || this.outbox.actions.length) this.ask();
  }

  // One request at a time, each with everything that is unacknowledged.
  ask({ now = false } = {}) {
    this.again = Boolean(this.asked) && !now;
    if (this.again) return;
    this.sentAt = Date.now();
    this.waitingSince ??= this.sentAt;
    this.asked = `${this.sentAt}-${Math.random()}`;
    this.send({
      desk: this.identity,
      serial: this.asked,
      actions: this.outbox.actions.slice(),
      fresh: !this.ready,
      have: this.hand.filter((id) => this.items.has(id)),
      run: this.answer.run ?? null,
      exhausted: this.ready && !this.rest.undealt,
      history: this.panel === "history" ? this.focus : null,
    });
  }

  tick() {
    const quiet = Date.now() - this.sentAt;
    const retry = (this.asked || !this.ready) && quiet > RESEND_MS;
    const unanswered = this.asked && this.answer.serial !== this.asked;
    if (retry || (!this.item && this.rest.reserved && quiet > POLL_MS)) this.ask({ now: true });
    // See waker.js. It comes a moment later, or Streamlit would fold it into the fragment's request.
    if (retry && unanswered) setTimeout(() => dispatchEvent(new Event("g-wake")), 200);
  }

  get stalled() {
    return Boolean(this.waitingSince) && Date.now() - this.waitingSince > RESEND_MS;
  }

  get item() {
    return this.items.get(this.trail[this.at]);
  }

  get upcoming() {
    const passing = this.outbox.actions.filter(passes).flatMap((action) => [action.item, ...(action.twins ?? [])]);
    const taken = new Set([...passing, ...this.trail.slice(this.at)]);
    return this.hand.filter((id) => !taken.has(id) && this.items.has(id));
  }

  get left() {
    return this.rest.undealt + this.upcoming.length + this.trail.slice(this.at).filter((id) => !this.passed(id)).length;
  }

  get twins() {
    if (this.focus !== this.item.id) return [];
    const handled = new Set(this.done.filter(passes).flatMap((action) => [action.item, ...(action.twins ?? [])]));
    return this.item.twins.filter(([id]) => !handled.has(id));
  }

  get suggestion() {
    const { id, suggestion } = this.item;
    const offered = this.answer.intents.some((intent) => intent.name === suggestion && !intent.archived);
    return this.focus === id && offered ? suggestion : null;
  }

  // A turn as it will be once the outbox is empty.
  turn(id) {
    const turn = { ...this.turns.get(id) };
    for (const action of this.outbox.actions.filter((action) => action.turn === id)) {
      if (action.kind === "label") turn.label = action.text;
      if (action.kind === "mend") turn.text = action.text;
      if (action.kind === "undo") Object.assign(turn, this.restored?.get(action.event));
    }
    return turn;
  }

  passed(id) {
    return this.done.some((action) => action.item === id && passes(action));
  }

  act(kind, details = {}) {
    const { label, text } = this.turn(details.turn);
    const action = this.outbox.add({ ...this.answer.stamp, kind, item: this.item?.id ?? null, ...details });
    if (kind !== "undo" && kind !== "restart") this.done.push({ ...action, before: { label, text } });
    this.refusal = null;
    return action;
  }

  label(intent) {
    const { focus, item } = this;
    const twins = this.twins.map(([id]) => id).filter((id) => this.together.has(id));
    this.act("label", { turn: focus, text: intent, suggested: this.suggestion, twins });
    if (focus === item.id) this.moveTo(this.at + 1);
    else if (focus < item.id) this.moveFocus(1);
    else this.focus = item.id;
    this.ask();
  }

  accept() {
    const intent = this.suggestion ?? this.turn(this.focus).label;
    if (intent) this.label(intent);
  }

  skip() {
    const first = !this.passed(this.item.id);
    if (first) this.act("skip", { turn: this.item.id });
    this.moveTo(this.at + 1);
    if (first) this.ask();
  }

  flag(note) {
    this.act("flag", { turn: this.item.id, text: note });
    this.moveTo(this.at + 1);
    this.ask();
  }

  mend(text) {
    const unchanged = this.turn(this.focus).text.replace(/[\r\n]/g, ""); // a text box drops line breaks
    if (text.trim() && text !== unchanged) this.act("mend", { turn: this.focus, text });
    this.panel = null;
    this.ask();
  }

  undo() {
    const last = this.done.pop();
    if (!last) return;
    const action = this.act("undo", { item: last.item, turn: last.turn, text: last.event });
    (this.restored ??= new Map()).set(action.event, last.before ?? (last.kind === "label" ? { label: null } : {}));
    this.revisit(last.item, last.turn);
    this.ask();
  }

  restart(what) {
    this.act("restart", { text: what });
    this.ready = false;
    this.ask();
  }

  revisit(id, turn) {
    if (!this.trail.includes(id)) this.trail.splice(Math.min(this.at, this.trail.length), 0, id);
    this.moveTo(this.trail.lastIndexOf(id));
    this.focus = turn;
  }

  moveTo(place) {
    const wasWaiting = !this.item && place === this.at;
    this.at = Math.max(place, 0);
    if (this.at === this.trail.length) this.trail.push(...this.upcoming.slice(0, 1));
    if (this.item || !wasWaiting) this.arrive();
  }

  moveFocus(step) {
    const ids = this.item.turns.filter((turn) => turn.speaker === "user").map((turn) => turn.id);
    this.focus = ids[ids.indexOf(this.focus) + step] ?? this.focus;
  }

  arrive() {
    this.focus = this.item?.id; // the turn that a key labels
    this.together = new Set(); // the twins that get the same label
    this.panel = null;
    this.later = false; // whether the turns after the sample are shown
  }

  forget() {
    const excess = Math.min(this.trail.length - TRAIL, this.at);
    if (excess > 0) {
      this.trail.splice(0, excess);
      this.at -= excess;
      this.done = this.done.filter((action) => this.trail.includes(action.item));
    }
    const needed = new Set([...this.hand, ...this.trail, ...this.done.map((action) => action.item)]);
    for (const id of this.items.keys()) if (!needed.has(id)) this.items.delete(id);
  }
}

function passes(action) {
  return ["label", "skip", "flag"].includes(action.kind) && action.turn === action.item;
}
