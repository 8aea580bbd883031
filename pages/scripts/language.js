// Tells the browser the page's language, which picks the fonts, and remembers a choice made with the switch.
export default function ({ data }) {
  const root = document.documentElement;
  root.lang = data.tag;
  for (const [name, words] of Object.entries(data.words)) root.style.setProperty(`--g-${name}`, JSON.stringify(words));
  // The switch would keep the focus after a click, and with it the Enter that is meant for the page.
  document.querySelector(".st-key-language-switch :focus:not(:focus-visible)")?.blur();
  if (data.cookie) document.cookie = `${data.cookie}; path=/; max-age=31536000; samesite=lax`;
}
