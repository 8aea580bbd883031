"""Makes a tiny dataset that a model learns in a second: three intents, and a turn that only its history settles."""

import json
from random import Random

from gisnn.dialogue import Dialogue, Turn

OPENERS = {
    "music": ["我想听歌", "放一首歌", "来点音乐", "唱首歌吧", "播放歌曲"],
    "call": ["打个电话", "拨打电话", "帮我呼叫", "打开联系人", "拨个号码"],
    "weather": ["今天天气", "会下雨吗", "明天几度", "查查天气", "外面冷吗"],
}
ELLIPTICAL = "父亲"


def toy_dialogues(count=150, seed=0):
    random, dialogues = Random(seed), []
    for number in range(count):
        first, second = random.choice(list(OPENERS)), random.choice(list(OPENERS))
        turns = [Turn(random.choice(OPENERS[first]), intent=first)]
        if first != "weather" and random.random() < 0.5:
            turns.append(Turn(ELLIPTICAL, intent=first))
        else:
            turns.append(Turn(random.choice(OPENERS[second]), intent=second))
        split = "train" if number % 10 < 7 else "val" if number % 10 < 8 else "test"
        dialogues.append(Dialogue(turns, f"d{number}", split))
    return dialogues


def write_lines(path, records):
    path.write_text("".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records), "utf-8")
    return path
