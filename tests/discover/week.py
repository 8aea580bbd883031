"""Makes a week of unlabelled logs for the toy dataset, in which two intents are new."""

from random import Random

from db.data.dialogues import stored_dialogues
from db.importing import import_dialogues
from gisnn.dialogue import Dialogue, Turn
from tests.toy import OPENERS
from workflows.discovery import groups

ALARMS = [f"{verb}{hour}点的闹钟" for verb in ("定一个", "设置", "帮我定") for hour in "五六七八九十"]
LIGHTS = [
    f"把{room}的灯{verb}" for room in ("客厅", "卧室", "厨房", "阳台", "书房", "走廊") for verb in ("关掉", "调亮")
]


def add_week(dataset, name="week", seed=0):
    """Imports each new request twice, among familiar ones. Every fifth dialogue is in the test split."""
    random = Random(seed)
    texts = [*ALARMS, *ALARMS, *LIGHTS, *LIGHTS, *(text for some in OPENERS.values() for text in some * 4)]
    random.shuffle(texts)
    week = [Dialogue([Turn(text)], f"{name}{at}", "train" if at % 5 else "test") for at, text in enumerate(texts)]
    import_dialogues(dataset.store, dataset.name, [(name, week)])
    return dataset


def group_of(dataset, word, state="open"):
    [group] = [group for group in groups.stored_groups(dataset, state) if word in group.name]
    return group


def labels_by_split(dataset, texts):
    turns = [(one.dialogue.split, turn) for one in stored_dialogues(dataset) for turn in one.dialogue.turns]
    return {(split, turn.intent) for split, turn in turns if turn.text in texts}
