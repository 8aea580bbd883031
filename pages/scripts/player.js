// Plays the clips under an element, one at a time. templates/samples/speech.html has the markup, and player.html the words.
const AUTOPLAY = "gisnn-autoplay";
const CLIPS_KEPT = 40;

class Player {
  constructor(root) {
    this.root = root;
    this.clips = new Map(); // by address, the last wanted last: a promise of a loaded Audio
    this.troubles = new Map(); // by address: why it cannot be played
    this.playing = null;
    try {
      this.autoplay = localStorage.getItem(AUTOPLAY) === "on";
    } catch {
      this.autoplay = false; // storage is forbidden
    }
  }

  // Says which sample is on screen, and gives its clip's element, if any. Another sample ends what is playing.
  show(sample, clip) {
    if (sample !== this.sample) {
      this.sample = sample;
      this.stop();
      if (clip && this.autoplay) this.play(clip);
    }
    this.draw();
  }

  // Fetches the clips whole, so that they play at once, and while the server is down too.
  preload(addresses) {
    const wanted = addresses.slice(0, CLIPS_KEPT / 2);
    if (String(wanted) === this.preloaded) return;
    this.preloaded = String(wanted);
    for (const address of wanted) this.load(address).catch(() => {});
  }

  load(address) {
    const loading = this.clips.get(address) ?? this.fetched(address);
    this.clips.delete(address);
    this.clips.set(address, loading);
    for (const old of [...this.clips.keys()].slice(0, -CLIPS_KEPT)) this.release(old);
    return loading;
  }

  async fetched(address) {
    try {
      const audio = await loadedAudio(address);
      this.troubles.delete(address);
      return audio;
    } catch (error) {
      this.clips.delete(address); // the next try fetches it again
      this.troubles.set(address, error.cause ?? "unreached");
      throw error;
    } finally {
      this.draw();
    }
  }

  release(address) {
    this.clips.get(address).then((audio) => URL.revokeObjectURL(audio.src), () => {});
    this.clips.delete(address);
  }

  // Handles a click, and says whether it was on one of the player's buttons.
  click({ target, detail }) {
    const button = target.closest("[data-autoplay], [data-clip] button");
    if (!button || detail > 1) return Boolean(button);
    if (!button.matches("[data-autoplay]")) this.toggle(button.parentElement);
    else {
      this.autoplay = !this.autoplay;
      this.draw();
      try {
        localStorage.setItem(AUTOPLAY, this.autoplay ? "on" : "off");
      } catch (error) {
        console.warn("The choice to play each sample cannot be kept across a reload", error);
      }
    }
    return true;
  }

  // Stops that clip if it is playing, and otherwise plays it from its start.
  toggle(clip) {
    if (this.playing?.turn === clip.dataset.turn) this.stop();
    else this.play(clip);
  }

  async play({ dataset: { clip: address, turn } }) {
    this.stop();
    const playing = (this.playing = { turn });
    const end = (trouble) => {
      if (this.playing !== playing) return;
      if (trouble) this.troubles.set(address, trouble);
      this.stop();
    };
    this.troubles.delete(address);
    this.draw();
    const audio = await this.load(address).catch(() => end());
    if (this.playing !== playing) return;
    playing.audio = Object.assign(audio, { currentTime: 0, onended: () => end(), onerror: () => end("unreadable") });
    audio.play().catch((error) => end(error.name === "NotAllowedError" ? "blocked" : "unreadable"));
  }

  stop() {
    this.playing?.audio?.pause();
    this.playing = null;
    this.draw();
  }

  close() {
    this.stop();
    for (const address of [...this.clips.keys()]) this.release(address);
  }

  draw() {
    const words = this.root.querySelector(".g-player-words")?.dataset;
    if (!words) return;
    this.root.querySelector("[data-autoplay]")?.setAttribute("aria-checked", this.autoplay);
    for (const clip of this.root.querySelectorAll("[data-clip]")) {
      const [button, status] = clip.children;
      const [on, trouble] = [this.playing?.turn === clip.dataset.turn, words[this.troubles.get(clip.dataset.clip)] ?? ""];
      clip.toggleAttribute("data-playing", on);
      button.ariaLabel = button.title = on ? words.stop : words.play;
      if (status.textContent !== trouble) status.textContent = trouble;
    }
  }
}

// Gives an Audio that is ready to play. An error's cause names one of the player's words.
async function loadedAudio(address) {
  const answer = await fetch(address, { redirect: "manual" }); // a redirect leads to the sign-in form
  const cause = { 0: "refused", 401: "refused", 403: "refused", 404: "gone" }[answer.status] ?? (answer.status < 500 ? "unreadable" : "unreached");
  if (!answer.ok) throw new Error(`A clip was answered with ${answer.status}`, { cause });
  const audio = new Audio(URL.createObjectURL(await answer.blob()));
  return new Promise((loaded, failed) => {
    audio.onloadedmetadata = () => loaded(audio);
    audio.onerror = () => {
      URL.revokeObjectURL(audio.src);
      failed(new Error(audio.error.message, { cause: "unreadable" }));
    };
  });
}
