"""Makes changes to a dialogue that should not change its intent."""

from collections.abc import Callable, Sequence
from random import Random

from gisnn.dialogue import Turn
from gisnn.text.pinyin import usual_reading
from gisnn.text.recognition_errors import SoundAlikes

_OPENERS = {True: ("嗯", "那个", "呃", "嗯那个"), False: ("um", "uh", "well")}
_CLOSERS = {True: ("啊", "吧"), False: ("please",)}
_STOPS = {True: "。！", False: ".!"}
_MARKS = "。！？，、…~.!?, "
_SHORTEST_MISHEARD = 4  # in a shorter turn one character may carry the whole meaning


def rewordings(alikes: SoundAlikes) -> dict[str, Callable[[str, Random], str]]:
    """Gives a rewording for each test. One that does not apply to a text gives it back as it is."""

    def misheard(text: str, random: Random) -> str:
        return alikes.mishear(text, random) if len(text.strip(_MARKS)) >= _SHORTEST_MISHEARD else text

    return {"sound_alike": misheard, "fillers": with_filler, "punctuation": repunctuated}


def with_filler(text: str, random: Random) -> str:
    words, chinese = text.rstrip(_MARKS), _is_chinese(text)
    choices = [(one, words) for one in _OPENERS[chinese]] + [(words, one) for one in _CLOSERS[chinese]]
    return ("" if chinese else " ").join(random.choice(choices)) + text[len(words) :]


def repunctuated(text: str, random: Random) -> str:
    """Takes the closing mark away, or adds one."""
    words = text.rstrip(_MARKS)
    return words if words and words != text else text + random.choice(_STOPS[_is_chinese(text)])


def after_unrelated(turn: Turn, others: Sequence[Sequence[Turn]], random: Random) -> list[Turn] | None:
    """Puts the turn after one of `others` that ends on a different intent, if a few draws find one."""
    for history in random.choices(others, k=20):
        if history[-1].intent != turn.intent:
            return [*history, turn]
    return None


def _is_chinese(text: str) -> bool:
    return any(usual_reading(ord(character)) or character in "。！？" for character in text)
