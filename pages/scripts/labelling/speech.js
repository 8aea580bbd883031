// Draws the clips, the alternatives and the metadata of the labelling view. Each stays out of sight until a sample has it.
const CLIPS_AHEAD = 6; // samples whose clips are fetched before they are shown
const ROWS_SHOWN = 4; // alternatives; any more are scrolled to

class SpeechView {
  constructor(view, player) {
    Object.assign(this, { view, player });
    this.words = view.part("speech-words").dataset;
  }

  // Gives the element of the clip that the key plays.
  get clip() {
    return this.view.part("turns").querySelector("[aria-current] [data-clip]");
  }

  button({ id, clip, clip_missing }, keyed) {
    if (!clip) return clip_missing && keyed && el("span.g-clip", {}, el("small", {}, this.words.missing));
    const button = el("button", {}, keyed && el("kbd", {}, this.words.space));
    return el("span.g-clip", { "data-clip": clip, "data-turn": id }, button, el("small", { role: "status" }));
  }

  draw(item) {
    const { view, player } = this;
    const { uses, turns, focus, ahead } = view.labelling;
    for (const node of view.root.querySelectorAll("[data-needs]")) node.hidden = !uses[node.dataset.needs];
    player.show(item?.id, item && view.part("turns").querySelector(".g-sample [data-clip]"));
    if (!item) return;
    if (uses.clips) {
      const coming = [item, ...ahead.slice(0, CLIPS_AHEAD)].map(({ id }) => id);
      const beside = item.turns.map(({ id }) => id).sort((one, other) => Math.abs(one - focus) - Math.abs(other - focus));
      player.preload([...new Set([focus, ...coming, ...beside])].map((id) => turns.get(id).clip).filter(Boolean));
    }
    if (uses.alternatives) this.alternatives();
    view.paint("metadata", turns.get(focus).metadata, (facts) =>
      facts.map(([key, value, href]) =>
        el("span", { title: `${key}: ${value}` }, el("small", {}, key), href ? el("a", { href, target: "_blank" }, value) : el("span", {}, value)),
      ),
    );
  }

  alternatives() {
    const { view, words } = this;
    const { alternatives, uses, focus } = view.labelling;
    const { answers = {}, learned } = alternatives.answers ?? {};
    const rows = alternatives.listed.map((one) => ({ ...one, answer: Object.hasOwn(answers, one.text) && answers[one.text] }));
    const row = ({ text, pieces, is_original, answer }, at) =>
      el(
        "button.g-alternative",
        { "data-do": "take", "data-with": text, title: text },
        el("kbd", {}, at < KEYED_ALTERNATIVES && `⇧${at + 1}`),
        el("span", {}, pieces.map(([piece, differs]) => (differs ? el("mark", {}, piece) : piece))),
        is_original && el("small", {}, words.original),
        answer && view.chip(answer[0]),
        answer && answer[1] !== null && el("i", {}, `${Math.round(100 * answer[1])}%`),
      );
    const heading = () =>
      el(
        "div.g-alternatives-head",
        {},
        el("span", {}, rows.length ? words.alternatives : words.none),
        rows.some(({ answer }) => answer) && el("span", {}, learned ? words.memory : words.says),
      );
    const box = view.part("alternatives");
    view.part("frame").style.setProperty("--rows", uses.alternatives > ROWS_SHOWN ? ROWS_SHOWN + 0.5 : uses.alternatives);
    view.paint("alternatives", [rows, learned], () => [heading(), ...rows.map(row)]);
    if (focus !== this.focus) box.scrollTop = 0;
    this.focus = focus;
  }
}
