// The keys that play a clip and take an alternative, and the guards on all keys, alike on Label and in the dialogue view.
const KEYED_ALTERNATIVES = 9;

// Says whether the key belongs to an input method or to the browser's menus.
function isForeign(event) {
  return event.isComposing || event.keyCode === 229 || event.altKey || !event.key;
}

function takesText(target) {
  return Boolean(target.closest?.("input:not([type=checkbox], [type=radio]), textarea, [role=dialog], [role=listbox]"));
}

// Says whether Space would work the control that has the focus. It is left to do so where Tab led there.
function takesSpace(target) {
  return Boolean(target.closest?.("button, summary, input"));
}

// Gives the place of the alternative that a key takes, or -1.
function alternativeAt({ key, code, shiftKey }) {
  if (key.normalize("NFKC").toLowerCase() === "l") return 0;
  return shiftKey ? Number(code.match(/^Digit([1-9])$/)?.[1] ?? 0) - 1 : -1;
}
