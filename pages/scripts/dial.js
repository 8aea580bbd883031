// Shows the sentence, the turn and the probabilities for the gate value where the slider is. All were computed beforehand.
// The tab remembers the value for that dialogue, so that a visit to another section does not lose it.
export default function ({ data, parentElement }) {
  const root = parentElement.querySelector(".g-dial");
  if (root.drawn === data.html) return;
  root.innerHTML = root.drawn = data.html;
  const [slider, output, back, hint] = ["input", "output", "button", "[data-hint]"].map((one) => root.querySelector(one));
  if (!slider) return;

  const show = (setting) => {
    const own = setting === "own";
    for (const frame of root.querySelectorAll("[data-frame]")) frame.hidden = frame.dataset.frame !== setting;
    slider.value = output.textContent = own ? output.dataset.own : setting;
    [back.hidden, hint.hidden] = [own, !own];
    sessionStorage.setItem(data.key, setting);
  };
  slider.oninput = () => show(slider.valueAsNumber.toFixed(2));
  back.onclick = () => show("own");
  show(sessionStorage.getItem(data.key) ?? "own");
}
