// Shows the answer that the model gave with its gate held where the slider is. All were computed beforehand.
export default function ({ data, parentElement }) {
  const root = parentElement.querySelector(".g-dial");
  if (root.drawn === data) return;
  root.innerHTML = root.drawn = data;
  const [slider, output, back, hint] = ["input", "output", "button", "[data-hint]"].map((one) => root.querySelector(one));
  if (!slider) return;

  const show = (setting) => {
    const own = setting === "own";
    for (const frame of root.querySelectorAll("[data-frame]")) frame.hidden = frame.dataset.frame !== setting;
    slider.value = output.textContent = own ? output.dataset.own : setting;
    [back.hidden, hint.hidden] = [own, !own];
  };
  slider.oninput = () => show(slider.valueAsNumber.toFixed(2));
  back.onclick = () => show("own");
}
