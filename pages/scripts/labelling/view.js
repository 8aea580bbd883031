// Draws a Labelling into templates/labelling/page.html. Users' text only ever becomes text nodes.
function el(tag, attributes, ...children) {
  const [name, ...classes] = tag.split(".");
  const node = document.createElement(name);
  node.className = classes.join(" ");
  for (const [key, value] of Object.entries(attributes)) if (value !== false && value != null) node.setAttribute(key, value);
  node.append(...children.flat().filter((child) => child || child === 0));
  return node;
}

// Search ignores case and width, as an input method may type ｍ for m.
function folded(text) {
  return text.normalize("NFKC").toLowerCase();
}

// The intents that match a search, the best first. The empty search gives those in use, by their digits.
function matching(intents, search) {
  const wanted = folded(search.trim());
  const spelt = wanted.replace(/[' ]/g, ""); // an input method parts the syllables that it is composing
  const rank = ({ name, title, former_names, spellings, description, digit, archived }) => {
    if (!wanted) return archived ? -1 : digit === null ? 10 : (digit + 9) % 10;
    const [names, former] = [[name, title].map(folded), former_names.map(folded)];
    const has = (test) => names.some((form) => form[test](wanted)) || (spelt && spellings.some((form) => form[test](spelt)));
    const exact = [name === search.trim(), names.includes(wanted), former.includes(wanted)];
    const near = [
      spellings.includes(spelt),
      has("startsWith"),
      has("includes"),
      [...former, folded(description)].some((form) => form.includes(wanted)),
    ];
    return (archived ? exact : [...exact, ...near]).findIndex(Boolean);
  };
  const ranked = intents.map((intent) => [rank(intent), intent]).filter(([place]) => place >= 0);
  return ranked.sort((one, other) => one[0] - other[0]).map(([, intent]) => intent);
}

class View {
  constructor(root, html, player) {
    const typed = [...root.querySelectorAll("input")].map((input) => [input.dataset.part, input.value]);
    root.innerHTML = html;
    Object.assign(this, { root, html, painted: {}, chosen: null });
    for (const [name, value] of typed) this.part(name).value = value; // it outlasts a change of language
    this.words = this.part("words").dataset;
    this.slots = this.part("slots") && new SlotView(this); // null in a dataset without slots
    this.speech = new SpeechView(this, player);
  }

  part(name) {
    return this.root.querySelector(`[data-part="${name}"]`);
  }

  say(name, count) {
    return this.words[name].replace("#", count?.toLocaleString());
  }

  // Replaces a part only when what it shows has changed, so that an answer from the server never eats a click.
  paint(name, shown, build) {
    const signature = JSON.stringify(shown);
    if (this.painted[name] === signature) return false;
    this.painted[name] = signature;
    this.part(name).replaceChildren(...[build(shown)].flat().filter(Boolean));
    return true;
  }

  chip(name) {
    const intent = this.labelling.intent(name) ?? { name, title: name, colour: "#999999" };
    return el("span.g-chip", { style: `--c:${intent.colour}`, title: intent.name }, intent.title);
  }

  draw(labelling) {
    this.labelling = labelling;
    const intents = labelling.answer.intents;
    if (intents !== this.intents && JSON.stringify(intents) !== JSON.stringify(this.intents)) this.painted = {}; // for the chips
    this.intents = intents;
    const item = labelling.ready ? labelling.item : null;
    Object.assign(this.root.dataset, { item: item?.id ?? "", unsaved: labelling.outbox.actions.length });
    for (const node of this.root.querySelectorAll("[data-panel]")) node.hidden = node.dataset.panel !== labelling.panel;
    const able = { back: labelling.at > 0, undo: labelling.done.length > 0 || Boolean(labelling.spans.draft), help: true };
    for (const button of this.part("tools").children) button.disabled = !(able[button.dataset.do] ?? item);
    this.part("search").disabled = !item;
    this.status();
    this.part("card").hidden = !item;
    if (item) this.card(item);
    this.speech.draw(item);
    this.end(item);
    this.palette(item);
    this.recent();
    const history = item && labelling.answer.history?.turn === labelling.focus ? labelling.answer.history.html : "";
    this.paint("history", history, (html) => document.createRange().createContextualFragment(html));
    const opened = `${labelling.panel} ${Boolean(history)}`; // the slots may have pushed it off the screen
    if (this.slots && opened !== this.opened) this.root.querySelector("[data-panel]:not([hidden])")?.scrollIntoView({ block: "nearest" });
    this.opened = opened;
  }

  status() {
    const { outbox, stalled, ready, left, rest, answer, refusals, spans } = this.labelling;
    const count = outbox.actions.length || refusals.size;
    const state = !count ? (spans.draft?.event ? "editing" : "saved") : !outbox.actions.length ? "refused" : stalled ? "stalled" : "sending";
    this.paint("saving", [state, count], () => el(`span.g-state.g-${state}`, {}, this.say(state, count)));
    this.paint("left", ready ? this.say("left", left) : "", (text) => text);
    const said = [...refusals.values()].map(({ text, refusal }) => (text ? `“${text.slice(0, 60)}” · ${refusal}` : refusal));
    const close = () => el("button", { "data-do": "dismiss" }, this.words.dismiss);
    this.paint("others", ready && rest.reserved ? this.say("others", rest.reserved) : "", (text) => text);
    this.paint("trouble", [answer.trouble, said], () => [
      answer.trouble && el("div.g-notice.g-error", {}, answer.trouble),
      said.length > 0 && el("div.g-notice.g-error.g-refusals", {}, el("span", {}, said.join("\n")), close()),
    ]);
  }

  card(item) {
    const { labelling } = this;
    const test = item.split === "test";
    this.paint("place", [item.dialogue, item.split], () => [
      el("span", {}, `${this.words[item.split]} · ${item.dialogue}`),
      test && el("span.g-badge", {}, this.words.hidden),
    ]);
    const { slots } = this;
    const all = item.turns.map((turn) => labelling.turn(turn.id)).map((turn) => slots?.marked(turn) ?? turn);
    const shown = labelling.later || labelling.focus > item.id ? all : all.filter((turn) => turn.id <= item.id);
    const bubble = (turn) => {
      const kind = `${turn.speaker === "user" ? "" : ".g-system"}${turn.id === item.id ? ".g-sample" : ""}`;
      const choice = turn.speaker === "user" && { "data-do": "focus", "data-with": turn.id };
      return el(
        `div.g-line${kind}`,
        { "aria-current": turn.id === labelling.focus && "true" },
        el("span.g-bubble", choice || {}, slots?.text(turn) ?? turn.text),
        this.speech.button(turn, turn.id === labelling.focus),
        turn.label && this.chip(turn.label),
        turn.original && el("del.g-faint", { title: this.words.original }, turn.original),
      );
    };
    const repaint = () =>
      this.paint("turns", [shown, item.id, labelling.focus, labelling.answer.slots], () => [
        all[0].position > 0 && el("div.g-faint", {}, this.say("earlier", all[0].position)),
        ...shown.map(bubble),
      ]);
    if (slots ? slots.selection.keep(labelling.focus, repaint) : repaint()) {
      const box = this.part("turns");
      const line = box.querySelector("[aria-current]");
      box.scrollTop = line.offsetTop - Math.max(box.clientHeight - line.offsetHeight - (labelling.later ? 90 : 12), 0);
    }
    slots?.draw();
    this.verdict(item, all.length - shown.length);
    this.paint("remarks", [item.opinions, item.notes, item.reviewers], ([opinions, notes, reviewers]) => [
      ...opinions.map(([who, intent]) => el("span", {}, `${who} `, this.chip(intent))),
      reviewers.length > 0 && el("span.g-faint", {}, this.words.reviewed.replace("#", () => reviewers.join(", "))),
      ...notes.map(([who, note]) => el("div.g-notice.g-warning", {}, `⚑ ${who}${note && `: ${note}`}`)),
    ]);
    const similar = labelling.similar.map((alike) => [...alike, labelling.together.has(alike[0])]);
    const tick = (on) => ({ role: "checkbox", "aria-checked": String(on) });
    this.paint("similar", similar, () => [
      similar.length > 0 &&
        el("button", { "data-do": "all", ...tick(similar.every((alike) => alike[3])) }, this.say("similar", similar.length), el("kbd", {}, "A")),
      similar.length > 0 && slots && el("small.g-faint", {}, slots.words.similar),
      ...similar.map(([id, before, text, on]) =>
        el("button", { "data-do": "alike", "data-with": id, ...tick(on) }, before && el("span.g-faint", {}, `${before} →`), el("span", {}, text)),
      ),
    ]);
  }

  // Says what Enter does.
  verdict(item, later) {
    const { slots } = this;
    const { suggestion, offer, spans } = this.labelling;
    const sure = suggestion && item.confidence && `${Math.round(100 * item.confidence)}%`;
    const alone = slots?.enterSavesAlone;
    const stored = slots && spans.storedWith(alone ? null : offer);
    let words = offer && (suggestion ? this.words.suggested : this.words.keep);
    if (alone && !spans.isTask) words = slots.words.alone;
    else if (alone) words = stored ? slots.words.save : spans.state === "given" && slots.words.next;
    this.paint("verdict", [words, offer, later, sure, stored?.length], () => [
      words &&
        el(
          "button.g-accept",
          alone ? { "data-do": "acceptSpans" } : { "data-do": "label", "data-with": offer },
          el("kbd", {}, "Enter"),
          el("span.g-accept-words", {}, words),
          !alone && this.chip(offer),
          sure && el("span.g-faint", {}, sure),
          stored && el("b.g-with-spans", {}, slots.counted(stored)),
        ),
      later > 0 && el("button.g-link", { "data-do": "later" }, this.say("later", later)),
    ]);
  }

  end(item) {
    const { ready, rest, outbox, queued, answer } = this.labelling;
    const finished = ready && !item && !queued.length && !outbox.actions.length;
    const again = (what, text) => el("button", { "data-do": "restart", "data-with": what }, text);
    this.part("end").hidden = Boolean(item);
    this.paint("end", [finished, rest, answer.ending], () =>
      !finished
        ? el("p.g-faint", {}, this.words.loading)
        : [
            el("b", {}, this.words.finished),
            el("p.g-faint", {}, rest.reserved ? this.say("reserved", rest.reserved) : rest.skipped ? "" : answer.ending),
            rest.skipped > 0 && again("skipped", this.say("skips", rest.skipped)),
            answer.repeats && this.labelling.done.length > 0 && again("all", this.words.restart),
          ],
    );
  }

  palette(item) {
    const { labelling } = this;
    const search = this.part("search").value.trim();
    const found = matching(labelling.answer.intents, search);
    const isNew = search && !labelling.intent(search) && !found.some((intent) => intent.title === search);
    // The commands among which the arrow keys choose. Adding an intent is never chosen to begin with.
    this.choices = [...found.map(({ name }) => ["label", name]), ...(isNew ? [["add", search]] : [])];
    if (this.chosen !== null) this.chosen = Math.max(Math.min(this.chosen, this.choices.length - 1), 0);
    this.choice = this.choices[this.chosen ?? (found.length ? 0 : -1)];
    const adding = this.choice?.[0] === "add";
    const row = ({ name, title, former_names, description, digit, colour, archived }) => {
      const former = search && former_names.find((former) => folded(former).includes(folded(search)));
      const facts = [search && title !== name && name, former && this.words.formerly.replace("#", () => former), description];
      return el(
        "button.g-intent",
        { "data-do": "label", "data-with": name, style: `--c:${colour}`, title: `${name}\n${description}`.trim() },
        el("kbd", {}, digit),
        el("span", {}, el("b", {}, title), facts.some(Boolean) && el("small", {}, facts.filter(Boolean).join(" · "))),
        archived && el("i.g-badge", {}, this.words.archived),
      );
    };
    const addition = () =>
      el(
        "button.g-intent.g-new",
        { "data-do": "add", "data-with": search },
        el("span", {}, el("b", {}, `${this.words.add} ${search}`), adding && el("small", {}, this.words.confirm)),
        el("kbd", {}, adding || !found.length ? "Enter" : "Shift+Enter"),
      );
    this.paint("intents", [found, search, adding], () => [
      ...found.map(row),
      isNew && addition(),
      !search && !found.length && el("p.g-faint", {}, this.words.none),
    ]);
    const searching = document.activeElement === this.part("search");
    const marked = searching ? this.choice?.[1] : item && labelling.suggestion;
    for (const button of this.part("intents").querySelectorAll("button")) {
      const on = button.dataset.with === marked;
      button.classList.toggle("g-marked", on);
      button.disabled = !item;
      if (on && searching) button.scrollIntoView({ block: "nearest" });
    }
  }

  recent() {
    const { labelling } = this;
    const latest = new Map(labelling.done.slice(-30).reverse().map((action) => [`${action.kind}${action.turn}`, null]));
    for (const action of labelling.done.slice(-30)) latest.set(`${action.kind}${action.turn}`, action);
    const rows = [...latest.values()].slice(0, 6).map(({ event, kind, item, turn, group }) => {
      const { text, label, spans } = labelling.turn(turn);
      const told = this.slots && ["label", "spans"].includes(kind) && [`[${spans?.length ?? "?"}]`, this.slots.counted(spans)];
      return { kind, item, turn, text, label, told, more: group?.length, state: labelling.outbox.has(event) ? "sending" : "saved" };
    });
    this.paint("recent", rows, () =>
      rows.map(({ kind, item, turn, text, label, told, more, state }) =>
        el(
          "button",
          { "data-do": "revisit", "data-with": `${item} ${turn}`, "data-state": state },
          el(`span.g-state.g-${state}`, { role: "img", "aria-label": this.words[`${state}One`], title: this.words[`${state}One`] }),
          el("span.g-row-text", {}, text),
          more > 0 && el("span.g-faint", {}, `+${more}`),
          told && el("small.g-faint", { title: told[1] }, told[0]),
          kind === "label" ? label && this.chip(label) : kind !== "spans" && el("span.g-faint", {}, this.words[kind]),
        ),
      ),
    );
  }
}
