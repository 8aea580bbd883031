// The spans of the turn in focus: those it has, those the model suggests, or a draft of edits. Offsets are code points.
// A draft is stored with the turn's next label, or by itself once the turn is left. Until then the outbox holds it.
const SPANS_QUEUE = "spans";

function wordsOf(text, { start, end }) {
  return [...text].slice(start, end).join("");
}

// Places spans in a mended text until the server has done so. It gives null where the change runs across a span's edge.
function movedSpans(old, mended, spans) {
  const [before, after] = [[...old], [...mended]];
  const shortest = Math.min(before.length, after.length);
  let [first, tail] = [0, 0];
  while (first < shortest && before[first] === after[first]) first++;
  while (first + tail < shortest && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  const [last, growth] = [before.length - tail, after.length - before.length];
  const moved = spans?.map((span) => {
    if (span.end <= first) return span;
    if (span.start >= last) return { ...span, start: span.start + growth, end: span.end + growth };
    const inside = span.start <= first && last <= span.end && span.start < span.end + growth;
    return inside && { ...span, end: span.end + growth, value: null };
  });
  return moved?.every(Boolean) ? moved : null;
}

class SpanEditor {
  constructor(labelling) {
    this.labelling = labelling;
    this.draft = null; // an action that has not been sent
    this.earlier = []; // the draft's spans before each edit but the first
  }

  get enabled() {
    return this.labelling.answer.slots.length > 0;
  }

  get turn() {
    return this.labelling.turn(this.labelling.focus);
  }

  // Says whether giving these spans is the queue's task. What is on screen is then stored even if it is nothing.
  get isTask() {
    const { answer, focus, item } = this.labelling;
    return answer.stamp.queue === SPANS_QUEUE && focus === item.id;
  }

  // Gives the model's spans without their values, which nobody has vouched for.
  get suggested() {
    const { item, focus, answer } = this.labelling;
    if (focus !== item.id || !item.suggested_spans || this.labelling.isOutdated(item)) return null;
    const known = item.suggested_spans.filter(({ label }) => answer.slots.some(({ name }) => name === label));
    return known.map((span) => ({ ...span, value: null }));
  }

  get state() {
    if (this.draft) return this.draft.event ? "edited" : "undone";
    return this.turn.spans ? "given" : this.suggested ? "suggested" : "unknown";
  }

  get shown() {
    return this.draft?.spans ?? this.turn.spans ?? this.suggested ?? [];
  }

  // Gives the turn as it was when the sample's suggestion was made.
  get scored() {
    const { item } = this.labelling;
    return item.turns.find((turn) => turn.id === item.id);
  }

  // Gives the last entry of the span log that the spans on screen take account of.
  get seen() {
    return (this.draft ?? (this.state === "suggested" ? this.scored : this.turn)).spans_seen;
  }

  // Gives the spans on screen that may be misheard, each with the name that was meant as its value.
  get misheard() {
    const { item, focus } = this.labelling;
    const guesses = (focus === item.id && item.suggested_spans) || [];
    return this.shown.flatMap((span) => {
      const words = wordsOf(this.turn.text, span);
      const value = span.value ?? guesses.find((guess) => wordsOf(this.scored.text, guess) === words)?.value;
      return value && value !== words ? [{ ...span, words, value }] : [];
    });
  }

  // Gives the spans that are stored if that intent is given, or null. With no intent, it is for storing them alone.
  // A suggestion that nobody has touched was made for one intent, and may well be wrong for another.
  storedWith(intent) {
    if (!this.enabled || this.state === "given") return null;
    if (this.draft || (this.isTask && !this.labelling.isOutdated(this.labelling.item))) return this.shown;
    return !intent || [this.labelling.offer, this.turn.label].includes(intent) ? this.suggested : null;
  }

  // Gives what an action must say to store the spans with that intent, and ends the draft.
  take(intent) {
    const spans = this.storedWith(intent);
    const details = spans ? { spans, spans_seen: this.seen } : {};
    this.drop();
    return details;
  }

  // Gives the characters a slot, in place of any spans that they overlap.
  mark({ start, end }, label) {
    const characters = [...this.turn.text];
    while (start < end && !characters[start].trim()) start++;
    while (start < end && !characters[end - 1].trim()) end--;
    if (start === end) return;
    const value = this.shown.find((span) => span.start === start && span.end === end)?.value ?? null;
    this.edit([...this.apartFrom({ start, end }), { start, end, label, value }].sort((one, other) => one.start - other.start));
  }

  unmark(range) {
    if (this.apartFrom(range).length < this.shown.length) this.edit(this.apartFrom(range));
  }

  apartFrom({ start, end }) {
    return this.shown.filter((span) => span.end <= start || end <= span.start);
  }

  edit(spans) {
    const same = (other) => JSON.stringify(other) === JSON.stringify(spans);
    const { draft, seen, turn, labelling } = this;
    const earlier = draft?.event ? [...this.earlier, ...(same(draft.spans) ? [] : [draft.spans])] : [];
    this.drop();
    if (same(turn.spans)) return;
    const similar = turn.id === labelling.item.id ? labelling.group.map(([id]) => id).filter((id) => labelling.together.has(id)) : [];
    const action = labelling.action("spans", { turn: turn.id, spans, spans_seen: seen, similar });
    Object.assign(this, { earlier, draft: labelling.outbox.hold(action) });
  }

  // Takes back the last edit, and says whether there was one.
  undoEdit() {
    const { state, earlier } = this;
    if (state === "edited" && earlier.length) {
      this.edit(earlier.at(-1));
      this.earlier = earlier.slice(0, -1);
    } else this.drop();
    return state === "edited";
  }

  // Shows again the edits that went with an undone action, so that a wrong digit does not cost them.
  // They are stored only with the turn's next label or edit.
  offerAgain({ item, turn, shown, spans, spans_seen }) {
    this.draft = { item, turn, shown, spans, spans_seen };
  }

  drop() {
    if (this.draft?.event) this.labelling.outbox.remove(this.draft.event);
    Object.assign(this, { draft: null, earlier: [] });
  }

  // Stores the draft, if there is one. `kept` is as for Labelling.act.
  save(kept = {}) {
    const { draft, labelling } = this;
    if (draft?.event) labelling.act("spans", draft, kept);
    this.drop();
    if (draft?.event) labelling.ask();
  }

  // Stores a draft whose turn has been left. One whose text has changed is sent too, to be refused with a notice.
  settle() {
    const { draft, labelling } = this;
    if (draft && (draft.item !== labelling.item?.id || draft.turn !== labelling.focus || draft.shown !== this.turn.text)) this.save();
  }

  // Goes back to a draft from before a reload or a change of queue. Any that cannot be shown are stored.
  resume() {
    const { labelling } = this;
    const { annotator, queue } = labelling.answer.stamp;
    for (const held of labelling.outbox.held) {
      if (!this.draft && labelling.items.has(held.item) && held.annotator === annotator && held.queue === queue) {
        labelling.revisit(held.item, held.turn);
        this.draft = held;
      } else {
        labelling.outbox.add(held);
        labelling.outbox.remove(held.event);
      }
    }
  }

  // Stores the spans on screen, and leaves the intent as it is.
  accept() {
    const { labelling, isTask, state } = this;
    if (state === "undone") this.edit(this.shown);
    if (this.draft) this.save({ edited: isTask });
    else if (this.storedWith(null)) labelling.act("spans", { turn: labelling.focus, ...this.take(null) });
    if (isTask && this.turn.spans) labelling.moveTo(labelling.at + 1);
    labelling.ask();
  }

  // Puts the name that was meant into the text. The spans go with the mend, so their places are never in doubt.
  mendName({ start, end, value }) {
    const { labelling, shown, seen } = this;
    const characters = [...this.turn.text];
    const growth = [...value].length - (end - start);
    const spans = shown.map((span) => {
      if (span.start === start) return { ...span, end: end + growth, value: null };
      return span.start > start ? { ...span, start: span.start + growth, end: span.end + growth } : span;
    });
    characters.splice(start, end - start, value);
    this.save();
    labelling.act("mend", { turn: labelling.focus, text: characters.join(""), spans, spans_seen: seen });
    labelling.ask();
  }
}
