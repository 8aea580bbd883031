// Remembers the annotator's name in this browser, so that labels after a reload are still theirs.
export default function ({ data }) {
  document.cookie = `${data.cookie}=${encodeURIComponent(data.name)}; path=/; max-age=31536000; samesite=lax`;
}
