// One annotator's progress through one queue. A key changes this at once, and the server catches up.
// workflows/labelling/exchange.py has the other half of the exchange.
const RESEND_MS = 2000;
const POLL_MS = 6000;
const TRAIL = 200;

class Labelling {
  constructor(identity, outbox) {
    Object.assign(this, { identity, outbox });
    this.items = new Map(); // by the sample's turn id
    this.turns = new Map(); // as the server last told of them
    this.queued = []; // the samples to come, as of the last answer
    this.trail = []; // the samples shown so far
    this.at = 0; // the place on the trail; one past its end while there is nothing to show
    this.done = []; // the actions that can be undone
    this.restored = new Map(); // by an undo's event: the turn as it was before, and whether its sample comes back
    this.refusals = new Map(); // by turn id: what was not saved and why, until it is done again or dismissed
    this.rest = { unreserved: 0, skipped: 0, reserved: 0 };
    this.ready = false;
    this.asked = null; // the request that has no answer yet
    this.sentAt = 0;
    this.spans = new SpanEditor(this);
    this.alternatives = new Alternatives(this);
    this.uses = { clips: false, alternatives: 0 }; // whether any turn so far has had a clip; the most alternatives of one
    this.slotKeys = null; // see slotsByKey
    this.arrive();
  }

  receive(answer) {
    this.answer = answer;
    const answered = this.asked && answer.serial === this.asked;
    if (answer.slots.length && (this.ready || answer.slot_order)) this.slotKeys = slotsByKey(answer, this.outbox, this.slotKeys);
    if (answer.trouble) return; // it is sent again in a moment
    if (answered) this.asked = this.waitingSince = null;
    for (const [event, refusal] of Object.entries(answer.outcomes)) {
      const sent = refusal && this.outbox.actions.find((action) => action.event === event);
      if (sent) {
        this.refusals.set(sent.turn, { text: sent.shown, refusal });
        this.done = this.done.filter((action) => action.event !== event);
      }
      this.outbox.remove(event);
    }
    const steady = this.item && !this.isOutdated(this.item) && this.item.id; // its suggestion stays under the finger
    for (const item of answer.items) {
      if (item.id !== steady) this.items.set(item.id, item);
      for (const turn of item.turns) this.keep(turn);
    }
    for (const turn of answer.changed) this.keep(turn);
    this.alternatives.receive(answer.answered);
    for (const id of answer.gone) this.drop(id);
    this.queued = answer.upcoming;
    this.rest = answer.rest ?? this.rest;
    if (!this.ready && answer.recent && !this.outbox.actions.length) {
      this.done = answer.recent.filter((action) => this.items.has(action.item));
      this.trail = [...new Set(this.done.map((action) => action.item))].filter((id) => !this.queued.includes(id));
      this.at = this.trail.length;
      this.ready = true;
      if (!this.spans.draft) this.spans.resume();
    }
    if (this.ready && !this.item) this.moveTo(this.at);
    this.spans.settle();
    this.forget();
    const lacking = !this.ready || this.queued.some((id) => !this.items.has(id)) || this.outdated.length;
    if (lacking || this.again || this.outbox.actions.length) this.ask();
  }

  keep(turn) {
    this.turns.set(turn.id, turn);
    this.uses.clips ||= Boolean(turn.clip);
    this.uses.alternatives = Math.max(this.uses.alternatives, turn.alternatives.length);
  }

  // One request at a time, each with everything that is unacknowledged.
  ask({ now = false } = {}) {
    this.again = Boolean(this.asked) && !now;
    if (this.again) return;
    this.sentAt = Date.now();
    this.waitingSince ??= this.sentAt;
    this.asked = `${this.sentAt}-${Math.random()}`;
    this.send({
      labelling: this.identity,
      serial: this.asked,
      actions: this.outbox.actions.slice(),
      fresh: !this.ready,
      have: this.queued.filter((id) => this.items.has(id)),
      outdated: this.outdated,
      run: this.answer.run ?? null,
      exhausted: this.ready && !this.rest.unreserved,
      unanswered: this.alternatives.wanted,
      history: this.panel === "history" ? this.focus : null,
    });
  }

  tick() {
    const quiet = Date.now() - this.sentAt;
    const retry = (this.asked || !this.ready) && quiet > RESEND_MS;
    const unanswered = this.asked && this.answer.serial !== this.asked;
    if (retry || (!this.item && this.rest.reserved && quiet > POLL_MS)) this.ask({ now: true });
    else if (!this.asked && this.alternatives.wanted.length) this.ask();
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
    const passing = this.outbox.actions.filter(passes).flatMap((action) => [action.item, ...(action.similar ?? [])]);
    const taken = new Set([...passing, ...this.trail.slice(this.at)]);
    return this.queued.filter((id) => !taken.has(id) && this.items.has(id));
  }

  // The samples that will be shown after this one.
  get ahead() {
    return [...this.trail.slice(this.at + 1), ...this.upcoming].map((id) => this.items.get(id)).filter(Boolean);
  }

  get left() {
    return this.rest.unreserved + this.upcoming.length + this.trail.slice(this.at).filter((id) => !this.passed(id)).length;
  }

  // Gives the similar samples that got the sample's last label with it. A change of that label goes to them too.
  get group() {
    return this.done.findLast((action) => action.kind === "label" && action.turn === this.item?.id)?.group ?? [];
  }

  get similar() {
    if (this.focus !== this.item.id) return [];
    const handled = this.done.filter(passes).flatMap((action) => [action.item, ...(action.group ?? []).map(([id]) => id)]);
    return [...this.group, ...this.item.similar.filter(([id]) => !handled.includes(id))];
  }

  get suggestion() {
    const intent = this.focus === this.item.id && !this.isOutdated(this.item) && this.intent(this.item.suggestion);
    return intent && !intent.archived ? intent.name : null;
  }

  // What Enter gives: the suggestion, or else the label that the turn has. Nothing while a suggestion is awaited.
  get offer() {
    return this.isOutdated(this.item) ? null : (this.suggestion ?? this.turn(this.focus).label);
  }

  // The samples to ask for again, because a text that their suggestion rests on has been mended.
  get outdated() {
    const ids = new Set([...this.queued, ...this.trail]);
    return [...ids].filter((id) => this.items.has(id) && this.isOutdated(this.items.get(id)));
  }

  isOutdated(item) {
    return item.turns.some((turn) => turn.id <= item.id && turn.text !== this.turn(turn.id).text);
  }

  // What the page holds may be from before a rename or a merge, so a former name finds the intent too.
  intent(name) {
    return this.answer.intents.find((intent) => intent.name === name || intent.former_names.includes(name));
  }

  // A turn as it will be once the outbox is empty.
  turn(id) {
    const turn = { ...this.turns.get(id) };
    for (const action of this.outbox.actions.filter((action) => action.turn === id)) {
      if (action.kind === "label") turn.label = action.text;
      if (action.kind === "mend") Object.assign(turn, { text: action.text, spans: movedSpans(turn.text, action.text, turn.spans) });
      if (action.spans) turn.spans = action.spans;
      if (action.kind === "undo") Object.assign(turn, this.restored.get(action.event)?.before);
    }
    return turn;
  }

  // Says whether the queue has moved past the sample, by the server's last answer and any action on its way.
  passed(id) {
    const returns = (action) => this.restored.get(action.event)?.returns;
    const last = this.outbox.actions.findLast((action) => action.item === id && (passes(action) || returns(action)));
    return last ? passes(last) : !this.queued.includes(id);
  }

  action(kind, details) {
    const { text, seen } = this.turn(details.turn);
    return { ...this.answer.stamp, kind, item: this.item?.id ?? null, shown: text, seen, ...details };
  }

  // `kept` is remembered with the action, and not sent.
  act(kind, details = {}, kept = {}) {
    const { label, text, spans } = this.turn(details.turn);
    const action = this.outbox.add(this.action(kind, details));
    if (kind !== "undo" && kind !== "restart") this.done.push({ ...action, ...kept, before: { label, text, spans } });
    this.refusals.delete(details.turn);
    return action;
  }

  label(intent, { isNew = false } = {}) {
    const { focus, item } = this;
    const group = this.similar.filter(([id]) => this.together.has(id));
    const similar = group.map(([id]) => id);
    const kept = { group, edited: Boolean(this.spans.draft) };
    const spans = this.spans.take(intent);
    this.act("label", { turn: focus, text: intent, new_intent: isNew, suggested: this.suggestion, similar, ...spans }, kept);
    if (focus === item.id) this.moveTo(this.at + 1);
    else if (focus < item.id) this.moveFocus(1);
    else this.focus = item.id;
    this.ask();
  }

  skip() {
    this.spans.save();
    const first = !this.passed(this.item.id);
    if (first) this.act("skip", { turn: this.item.id });
    this.moveTo(this.at + 1);
    if (first) this.ask();
  }

  flag(note, id = this.item.id) {
    this.spans.save();
    this.act("flag", { item: id, turn: id, text: note });
    this.ask();
  }

  mend(text) {
    const unchanged = this.turn(this.focus).text.replace(/[\r\n]/g, ""); // a text box drops line breaks
    if (text.trim() && text !== unchanged) {
      this.spans.save();
      this.act("mend", { turn: this.focus, text });
    }
    this.panel = null;
    this.ask();
  }

  undo() {
    if (this.spans.draft && this.spans.undoEdit()) return;
    const last = this.done.pop();
    if (!last) return;
    const action = this.act("undo", { item: last.item, turn: last.turn, text: last.event });
    const before = last.before ?? { ...(last.kind === "label" && { label: null }), ...(last.gave_spans && { spans: null }) };
    this.restored.set(action.event, { before, returns: passes(last) });
    this.revisit(last.item, last.turn);
    if (last.edited) this.spans.offerAgain(last);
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
    this.together = new Set(this.group.map(([id]) => id)); // the similar samples that get the same label
    this.panel = null;
    this.later = false; // whether the turns after the sample are shown
  }

  // Takes a sample that no longer exists off the trail.
  drop(id) {
    const shown = this.trail[this.at] === id;
    this.at -= this.trail.slice(0, this.at).filter((other) => other === id).length;
    this.trail = this.trail.filter((other) => other !== id);
    this.done = this.done.filter((action) => action.item !== id);
    this.items.delete(id);
    if (shown) this.arrive();
  }

  forget() {
    const excess = Math.min(this.trail.length - TRAIL, this.at);
    if (excess > 0) {
      this.trail.splice(0, excess);
      this.at -= excess;
      this.done = this.done.filter((action) => this.trail.includes(action.item));
    }
    const needed = new Set([...this.queued, ...this.trail, ...this.done.map((action) => action.item)]);
    for (const id of this.items.keys()) if (!needed.has(id)) this.items.delete(id);
  }
}

// Whether the action moves the queue past its sample. For an action from before a reload, the server says so.
function passes(action) {
  const done = ["label", "skip", "flag"].includes(action.kind) || (action.queue === SPANS_QUEUE && Boolean(action.spans));
  return action.passes ?? (done && action.turn === action.item);
}
