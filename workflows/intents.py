"""The spellings by which an intent is searched for."""

import re
from functools import lru_cache


@lru_cache(maxsize=10_000)
def spellings(name: str) -> list[str]:
    """Initials and full spelling in lower case: 播放音乐 gives bfyy and bofangyinyue, card_arrival gives ca."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    if not spaced.isascii():
        from gisnn.text.pinyin import readings, spelling

        sounds = zip(spaced, readings(spaced), strict=True)
        spaced = "".join(f" {spelling(reading)[0]} " if reading else character for character, reading in sounds)
    words = re.findall(r"[^\W_]+", spaced.lower())
    return ["".join(word[0] for word in words), "".join(words)]
