// The characters selected in a user's turn. It is the browser's own selection, so the mouse, a finger and copying work
// as anywhere. Offsets are code points here, though the browser counts UTF-16 units.
class TurnSelection {
  constructor(box) {
    this.box = box;
    this.caret = false; // whether the keyboard has taken it up, so that it shows even while it is empty
  }

  bubble(turn) {
    return this.box.querySelector(`.g-bubble[data-with="${turn}"]`);
  }

  // Gives the turn, the two ends in the order that they were set, and the range between them, or null.
  // A drag that runs over the edge of the turn's text counts up to that edge.
  read() {
    const { anchorNode, anchorOffset, focusNode, focusOffset } = getSelection();
    const around = (node) => this.box.contains(node) && (node.closest ? node : node.parentElement).closest(".g-bubble[data-with]");
    const bubble = around(anchorNode) || around(focusNode);
    if (!bubble) return null;
    const offset = (node, at) => {
      const range = new Range();
      range.selectNodeContents(bubble);
      const side = range.comparePoint(node, at);
      if (!side) range.setEnd(node, at);
      return side < 0 ? 0 : [...range.toString()].length;
    };
    const [anchor, head] = [offset(anchorNode, anchorOffset), offset(focusNode, focusOffset)];
    return { turn: Number(bubble.dataset.with), text: bubble.textContent, anchor, head, start: Math.min(anchor, head), end: Math.max(anchor, head) };
  }

  // Gives the selection if it is in that turn and can be seen.
  in(turn) {
    const now = this.read();
    return now?.turn === turn && (this.caret || now.start < now.end) ? now : null;
  }

  set(turn, anchor, head) {
    getSelection().setBaseAndExtent(...this.point(turn, anchor), ...this.point(turn, head));
  }

  clear() {
    this.caret = false;
    if (this.read()) getSelection().removeAllRanges();
  }

  point(turn, at) {
    const bubble = this.bubble(turn);
    const walker = document.createTreeWalker(bubble, NodeFilter.SHOW_TEXT);
    let units = wordsOf(bubble.textContent, { start: 0, end: at }).length;
    while (walker.nextNode()) {
      if (units <= walker.currentNode.length) return [walker.currentNode, units];
      units -= walker.currentNode.length;
    }
    return [bubble, 0];
  }

  // Moves the caret by that many whole characters, so that it never splits an emoji or a letter from its accent.
  // Where there is none yet, it starts from the end of the text that it moves away from.
  move(turn, step, extend) {
    const stops = [0];
    for (const { segment } of new Intl.Segmenter().segment(this.bubble(turn).textContent)) stops.push(stops.at(-1) + [...segment].length);
    const edge = step < 0 ? stops.at(-1) : 0;
    const { anchor, head, start, end } = this.in(turn) ?? { anchor: edge, head: edge };
    const ahead = step < 0 ? stops.filter((stop) => stop < head).reverse() : stops.filter((stop) => stop > head);
    let to = ahead[Math.min(Math.abs(step), ahead.length) - 1] ?? head;
    if (!extend && start < end && Math.abs(step) === 1) to = step < 0 ? start : end;
    this.caret = true;
    this.set(turn, extend ? anchor : to, to);
  }

  // Keeps the selection through a change of the turns' markup, if its turn is in focus and has the same text.
  keep(focus, repaint) {
    const before = this.read();
    if (!repaint()) return false;
    if (before?.turn === focus && this.bubble(focus).textContent === before.text) this.set(focus, before.anchor, before.head);
    else this.clear();
    return true;
  }

  drawCaret(turn) {
    const now = this.caret && this.in(turn);
    this.box.classList.toggle("g-caret", Boolean(now));
    if (!now) return;
    const range = new Range();
    range.setStart(...this.point(turn, now.head));
    const [caret, box] = [range.getBoundingClientRect(), this.box.getBoundingClientRect()];
    const place = { x: caret.left - box.left, y: caret.top - box.top + this.box.scrollTop, h: caret.height };
    if (now.head !== this.head) this.box.scrollTop += Math.max(caret.bottom - box.bottom, 0) + Math.min(caret.top - box.top, 0);
    this.head = now.head;
    for (const [name, pixels] of Object.entries(place)) this.box.style.setProperty(`--${name}`, `${pixels}px`);
  }
}
