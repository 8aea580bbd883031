// Runs the whole page again when labelling.js asks. A restarted server has no fragments until it has run the page, and
// ignores their requests meanwhile, while Streamlit does not run an idle page by itself on reconnecting.
let wake;
addEventListener("g-wake", () => document.querySelector("[data-test-script-state=running]") || wake?.());

export default function ({ setTriggerValue }) {
  wake = () => setTriggerValue("woken", Date.now());
}
