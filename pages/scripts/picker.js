// Shows HTML that the templates have escaped, and reports the data-pick of whatever is chosen in it.
export default function ({ data, parentElement, setTriggerValue }) {
  const root = parentElement.querySelector(".g-picker");
  const scrolled = root.firstElementChild?.scrollTop;
  root.innerHTML = data;
  root.firstElementChild.scrollTop = scrolled;
  root.querySelector(".g-list [aria-current]")?.scrollIntoView({ block: "nearest" });

  root.onclick = (event) => {
    const picked = event.target.closest("[data-pick]");
    if (picked) setTriggerValue("picked", picked.dataset.pick);
  };
  root.onkeydown = (event) => {
    if (event.key === "Enter" && event.target.matches("[data-pick]:not(button)")) event.target.click();
  };
}
