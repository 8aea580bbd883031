// Actions that the server has not acknowledged yet. They are kept in the browser's storage too, so that they outlive
// a reload. Each has an id, and the server applies an id once, so sending one again is always safe.
class Outbox {
  // It takes over what waits in the outboxes named after the first, and sends that as the annotator's.
  constructor(names, annotator) {
    const [own, ...former] = names.map((name) => `gisnn-outbox:${name}:`);
    this.prefix = own;
    this.count = 0;
    this.actions = [];
    this.held = []; // drafts, which are kept in the same way but not sent
    this.stored((storage) => {
      const keys = (prefix) => Object.keys(storage).filter((key) => key.startsWith(prefix));
      for (const key of former.flatMap(keys)) {
        const action = { ...JSON.parse(storage[key]), annotator };
        storage.setItem(own + action.event, JSON.stringify(action));
        storage.removeItem(key);
      }
      const found = keys(own).sort().map((key) => JSON.parse(storage[key]));
      this.actions = found.filter((action) => !isDraft(action));
      this.held = found.filter(isDraft);
    });
  }

  add(action) {
    const sent = this.keep(action, "");
    this.actions.push(sent);
    return sent;
  }

  hold(action) {
    const draft = this.keep(action, "draft-");
    this.held = [...this.held, draft];
    return draft;
  }

  keep(action, prefix) {
    const random = crypto.getRandomValues(new Uint32Array(2)).join("");
    const kept = { ...action, event: `${prefix}${Date.now()}-${String(this.count++).padStart(6, "0")}-${random}` };
    this.stored((storage) => storage.setItem(this.prefix + kept.event, JSON.stringify(kept)));
    return kept;
  }

  has(event) {
    return this.actions.some((action) => action.event === event);
  }

  remove(event) {
    this.actions = this.actions.filter((action) => action.event !== event);
    this.held = this.held.filter((action) => action.event !== event);
    this.stored((storage) => storage.removeItem(this.prefix + event));
  }

  // Where storage is full or forbidden, actions are still sent, and leaving the page with any unsent still warns.
  stored(use) {
    try {
      use(localStorage);
    } catch (error) {
      console.warn("Unsaved labels cannot be kept across a reload", error);
    }
  }
}

function isDraft(action) {
  return action.event.startsWith("draft-");
}
