// Shows a dialogue view that has clips or alternatives, plays the clips, and reports the alternative that is taken.
// player.js and speech_keys.js are joined in front.
let tabbed = false; // whether Tab, and not a click, put the focus where it is
addEventListener("keydown", (event) => (tabbed ||= event.key === "Tab"), true);
addEventListener("pointerdown", () => (tabbed = false), true);

let player;

function isInSight(node) {
  const { top, bottom } = node.getBoundingClientRect();
  return bottom > 0 && top < innerHeight;
}

export default function ({ data, parentElement, setTriggerValue }) {
  const root = parentElement.querySelector(".g-listening");
  if (player?.root !== root) {
    player?.close();
    player = new Player(root);
  }
  const own = player;
  if (root.shown !== data.html) root.innerHTML = root.shown = data.html;
  const clip = root.querySelector(".g-current [data-clip]");
  const take = (button) => setTriggerValue("taken", { view: data.view, text: button.dataset.take });
  own.preload([...root.querySelectorAll("[data-clip]")].map((one) => one.dataset.clip).reverse());
  own.show(data.view[0], clip);

  root.onclick = (event) => {
    const button = !own.click(event) && event.target.closest("[data-take]");
    if (button && event.detail < 2) take(button); // the second click of a double click would take the original back
  };

  const pressed = (event) => {
    const { target } = event;
    if (!root.isConnected || isForeign(event) || event.ctrlKey || event.metaKey || takesText(target)) return;
    const plays = event.key === " " && clip && !(tabbed && takesSpace(target));
    const button = root.querySelectorAll("[data-take]")[alternativeAt(event)];
    if (!plays && !button) return;
    event.preventDefault();
    event.stopPropagation();
    if (event.repeat) return;
    if (plays) own.toggle(clip);
    else if (isInSight(button)) take(button);
    else button.scrollIntoView({ block: "center" }); // the view may be far down the page, and nothing is mended unseen
  };
  removeEventListener("keydown", root.pressed, true);
  addEventListener("keydown", (root.pressed = pressed), true);
  return () => {
    removeEventListener("keydown", pressed, true);
    setTimeout(() => root.isConnected || own.close());
  };
}
