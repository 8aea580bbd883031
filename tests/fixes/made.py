"""Makes small single-turn datasets, in Chinese or English, and plants faults in their training split."""

from dataclasses import replace
from random import Random

from gisnn.dialogue import Dialogue, Turn

CUES = {
    "zh": {
        "music": ["放首歌", "来点音乐", "唱一曲", "播放专辑"],
        "call": ["打电话", "拨号码", "呼叫他", "接通手机"],
        "weather": ["查天气", "会下雨", "多少度", "刮大风"],
        "alarm": ["定闹钟", "提醒起床", "倒计时", "设铃声"],
    },
    "en": {
        "music": ["play songs", "some music", "sing tunes", "shuffle albums"],
        "call": ["phone mother", "dial number", "ring back", "video chat"],
        "weather": ["check forecast", "will rain", "many degrees", "strong wind"],
        "alarm": ["set alarm", "wake early", "start timer", "snooze bell"],
    },
}
FILLERS = {
    "zh": [chr(0x5C71 + 7 * at) for at in range(40)],
    "en": [first + last for first in ("ba", "ko", "zu", "fe", "gi") for last in "bdfgjkpx"],
}
SHORTCUT = {"zh": "麻烦您老", "en": "kindly oblige"}


def clean(language="zh", count=600, seed=0):
    """Half are for training, three tenths for validation, and the rest for the test."""
    random, dialogues, space = Random(seed), [], " " * (language == "en")
    for number in range(count):
        intent = random.choice(list(CUES[language]))
        text = space.join([random.choice(CUES[language][intent]), *random.sample(FILLERS[language], 3)])
        split = "train" if number % 10 < 5 else "val" if number % 10 < 8 else "test"
        dialogues.append(Dialogue([Turn(text, intent=intent)], f"d{number}", split))
    return dialogues


def changed(dialogues, change, *splits):
    """`change` gives a turn's new form, or None to drop its dialogue. By default it applies to training."""
    turns = [change(one.turns[0]) if one.split in (splits or ["train"]) else one.turns[0] for one in dialogues]
    return [replace(one, turns=[turn]) for one, turn in zip(dialogues, turns, strict=True) if turn]


def starved(language="zh", *, unlabelled=False):
    """Leaves `alarm` one training sample. The others are dropped, or else left `unlabelled`."""
    first = iter([True])

    def change(turn):
        return turn if turn.intent != "alarm" or next(first, False) else Turn(turn.text) if unlabelled else None

    return changed(clean(language), change)


def mislabelled(language="zh"):
    """Has training label one way of asking for a call as music."""
    cue = CUES[language]["call"][0]
    return changed(clean(language), lambda turn: replace(turn, intent="music") if cue in turn.text else turn)


def shortcut(language="zh"):
    """Adds words to most training samples of `weather`, and to half of all the held-out samples."""
    random, words = Random(1), SHORTCUT[language] + " " * (language == "en")

    def added(turn, chance):
        return replace(turn, text=words * 3 + turn.text) if random.random() < chance else turn

    dialogues = changed(clean(language), lambda turn: added(turn, 0.8 * (turn.intent == "weather")))
    return changed(dialogues, lambda turn: added(turn, 0.5), "val", "test")
