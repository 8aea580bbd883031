// Steps through slides that are all on the page already, so no key press waits or is lost. The address follows.
export default function ({ data, parentElement, setTriggerValue }) {
  const root = parentElement.querySelector(".g-presenter");
  root.innerHTML = data;
  const slides = [...root.children];
  const asked = new URLSearchParams(location.search).get("story");
  let at = Math.max(slides.findIndex((slide) => slide.dataset.story === asked), 0);

  const show = (place) => {
    at = Math.min(Math.max(place, 0), slides.length - 1);
    slides.forEach((slide, index) => (slide.hidden = index !== at));
    for (let size = 100; size >= 35; size -= 5) {
      slides[at].style.fontSize = `${size}%`; // the largest type at which it all fits
      if (slides[at].scrollHeight <= slides[at].clientHeight) break;
    }
    const address = new URL(location);
    address.searchParams.set("story", slides[at].dataset.story);
    history.replaceState(history.state, "", address);
  };
  const moves = {
    ArrowRight: 1, ArrowDown: 1, PageDown: 1, " ": 1, End: Infinity,
    ArrowLeft: -1, ArrowUp: -1, PageUp: -1, Home: -Infinity,
  };
  const pressed = (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key in moves) show(at + moves[event.key]);
    else if (event.key === "Escape") setTriggerValue("left", true);
    else if (event.code === "KeyF") document.fullscreenElement ? document.exitFullscreen() : document.documentElement.requestFullscreen();
    else return;
    event.preventDefault();
  };

  document.body.classList.add("g-presenting");
  show(at);
  root.onclick = (event) => show(at + (event.clientX < innerWidth / 4 ? -1 : 1));
  document.removeEventListener("keydown", root.pressed);
  document.addEventListener("keydown", (root.pressed = pressed));
  return () => {
    document.removeEventListener("keydown", root.pressed);
    document.body.classList.remove("g-presenting");
  };
}
