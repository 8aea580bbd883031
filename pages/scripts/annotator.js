// Remembers in this browser who its annotator is, so that labels after a reload are still theirs.
export default function ({ data }) {
  for (const [cookie, value] of Object.entries(data)) {
    document.cookie = `${cookie}=${encodeURIComponent(value)}; path=/; max-age=31536000; samesite=lax`;
  }
}
