// The recogniser's other readings of the turn in focus, and the model's answers to them. The answers are asked for
// apart from the samples and ahead of need; workflows/labelling/alternatives.py has the other half.
const ANSWERS_NEEDED = 4; // so many samples, from the one on screen, should have their answers
const ANSWERS_ASKED = 16; // and when one lacks them, so many are asked about together

class Alternatives {
  constructor(labelling) {
    this.labelling = labelling;
    this.answered = new Map(); // by turn id
  }

  // Until the server has told of a mend, the text that it replaced takes the place of the one taken, with nothing marked.
  get listed() {
    const { labelling } = this;
    if (!labelling.item) return [];
    const [held, { text: now }] = [labelling.turns.get(labelling.focus), labelling.turn(labelling.focus)];
    if (held.text === now) return held.alternatives;
    const unmarked = (text) => ({ text, pieces: [[text, false]], is_original: text === (held.original ?? held.text) });
    return held.alternatives.map(({ text }) => unmarked(text === now ? held.text : text));
  }

  // Gives the answers for the turn in focus, unless the run or a text before the turn has changed since.
  get answers() {
    const { item, focus } = this.labelling;
    return this.current(item, focus);
  }

  // Gives the turns to ask about, each with the basis of its answers.
  get wanted() {
    const { answer, item, focus, ready, turns, ahead } = this.labelling;
    if (!ready || !item || !answer.answering) return [];
    const places = [[item, focus], ...ahead.slice(0, ANSWERS_ASKED - 1).map((next) => [next, next.id])];
    const lacks = ([sample, id]) => turns.get(id).alternatives.length > 0 && !this.current(sample, id);
    return places.slice(0, ANSWERS_NEEDED).some(lacks) ? places.filter(lacks).map(([sample, id]) => [id, this.basis(sample, id)]) : [];
  }

  receive(answered) {
    for (const one of answered) this.answered.set(one.turn, one);
  }

  current(item, id) {
    const found = this.answered.get(id);
    return found && found.basis === this.basis(item, id) ? found : null;
  }

  basis(item, id) {
    const history = item.turns.filter((turn) => turn.id < id).map((turn) => this.labelling.turn(turn.id).text);
    return JSON.stringify([this.labelling.answer.run, history]);
  }
}
