"""Makes a dataset with names and varied wording, plants one test error of each cause in it, and analyses it once.

The active run is a file of predictions, which is right about all but the planted samples.
"""

from itertools import product
from random import Random

import pytest

from db.data.datasets import dataset_named
from db.importing import import_dialogues
from gisnn.dialogue import Dialogue, Turn
from gisnn.spans import Span
from tests.outside_runs import add_file_run
from tests.templates import filled, template
from workflows.diagnosis.analysis import analyse


def joined(*parts):
    return ["".join(one) for one in product(*(part.split() for part in parts))]


SONGS = joined("温柔 孤单 遥远 金色 沉默 最后", "的", "月光 海风 星空 蝴蝶 玫瑰")
CONTACTS = joined("赵 钱 孙 李 周 吴 郑 王 冯 陈", "伟 芳 娜 敏 静 强 磊 洋")
PLACES = joined("东 西 南 北 中", "山 湖 关", "医院 车站")
CHAT = joined("你 他 咱们", "今天 昨晚 周末", "累不累 吃饭没 忙什么 开心吗")
PAPERS = joined("查 看 要 找 发", "上月 去年 本季 最近", "账单 明细 凭证")


def turn(text, intent, slot=None, value=None):
    """A name is written in brackets."""
    start, end = text.find("["), text.find("]") - 1
    spans = (Span(start, end, slot, value),) if slot else ()
    return Turn(text.replace("[", "").replace("]", ""), intent=intent, spans=spans)


PLANTED = {  # the dialogue, and the run's wrong answer to its last turn
    "needs_context": ([turn("打电话", "call"), turn("阿梅", "call")], "chat"),
    "contradicted": ([turn("请随便来点吧", "music")], "chat"),
    "unknown_name": ([turn("[荒岛灯塔]", "music", "song")], "chat"),
    "misheard_name": ([turn("[辰墨得湖碟]", "music", "song")], "chat"),
    "strong_word": ([turn("播放恐龙故事给小朋友", "chat")], "music"),
    "lookalike": ([turn("随身携带雨伞套", "chat")], "nav"),
    "name_like": ([turn("蝴蝶玫瑰星空", "chat")], "music"),
    "few_examples": ([turn("定个闹钟", "alarm")], "chat"),
    "overlap": ([turn("查上月账单呗谢了", "bill")], "invoice"),
    "unfamiliar": ([turn("量子纠缠实验", "chat")], "nav"),
    "unexplained": ([turn("打电话给[赵伟]", "call", "contact")], "nav"),
}
UNHARMED = {  # these have the same evidence, but the run gets them right
    "right-strong_word": [turn("播放天气预报和路况", "chat")],
    "right-unknown_name": [turn("[雪国列车]", "music", "song")],
    "right-command": [turn("打电话", "call"), turn("打电话给[欧阳锋]", "call", "contact")],
    "right-shift": [turn("打电话", "call"), turn("导航到[东山医院]", "nav", "place")],
}


def dialogues():
    random = Random(0)
    taught = [[turn(f"{verb}[{song}]", "music", "song")] for verb in ("播放", "来一首") for song in SONGS]
    taught += [[turn(f"打电话给[{name}]", "call", "contact")] for name in joined("赵 许 何 吕 施 张", "伟 军 勇 艳 杰")]
    for at, name in enumerate(CONTACTS):  # Each of a name's two characters is as often a contact as not.
        taught.append([turn(name, "chat")] if (at + at // 8) % 2 else [turn("打电话", "call"), turn(name, "call")])
    taught += [[turn(f"导航到[{place}]", "nav", "place")] for place in [*PLACES, "随身携带雨伞店"]]
    taught += [[turn(text, "chat")] for text in CHAT]
    taught += [[turn("随便来点", intent)] for intent in ["music", "chat"] * 3]
    taught += [[turn(text, "alarm")] for text in ("定个闹钟", "设闹钟", "叫醒服务")]
    taught += [[turn(text, random.choice(["bill", "invoice"]))] for text in PAPERS]
    held = {name: turns for name, (turns, _) in PLANTED.items()} | UNHARMED
    return [
        *(Dialogue(turns, f"t{number}", "train") for number, turns in enumerate(taught)),
        *(Dialogue(turns, name, "test") for name, turns in held.items()),
    ]


def _fill(store):
    import_dialogues(store, "default", [("world", dialogues())])
    dataset = dataset_named(store, "default")
    answers = {(one.id, at): said.intent for one in dialogues() for at, said in enumerate(one.turns)}
    answers |= {(name, len(turns) - 1): answer for name, (turns, answer) in PLANTED.items()}
    analyse(dataset, add_file_run(dataset, [(*key, answer) for key, answer in answers.items()], confidence=False))


@pytest.fixture
def world(tmp_path_factory, store):
    return filled(store, template(tmp_path_factory, "causes", _fill), "default")
