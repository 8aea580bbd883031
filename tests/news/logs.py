"""Makes seeded logs of a voice assistant, in which a test can plant a change."""

from random import Random

import numpy as np

from analysis.news.samples import Samples
from db.data.datasets import dataset_named
from db.importing import import_dialogues
from gisnn.data.corpus import Corpus
from gisnn.dialogue import Dialogue, Turn
from gisnn.spans import Span

SAYINGS = {
    "music": ["播放{}的歌", "我想听{}", "来一首{}", "放{}唱的", "有没有{}"],
    "weather": ["{}天气", "{}会下雨吗", "查查{}几度", "{}冷不冷"],
    "navigation": ["导航去{}", "怎么到{}", "带我去{}", "{}在哪里"],
}
_CHARACTERS = "赵钱孙李周吴郑王冯陈褚卫蒋沈韩杨朱秦尤许何吕施张孔曹严华金魏陶姜"


def turn_of(random, intent, name=None):
    saying, name = random.choice(SAYINGS[intent]), name or "".join(random.choices(_CHARACTERS, k=3))
    start = saying.index("{}")
    spans = (Span(start, start + len(name), "singer" if intent == "music" else "place"),)
    return Turn(saying.format(name), intent=intent, spans=spans)


def log(count, seed, *, mix=(2, 1, 1), stays=0.8, turns=(1, 4)):
    """Gives dialogues in which each turn keeps the last one's intent with the chance `stays`, or draws another."""
    random, dialogues = Random(seed), []
    for number in range(count):
        said = []
        for _ in range(random.randint(*turns)):
            intent = said[-1].intent if said and random.random() < stays else random.choices(list(SAYINGS), mix)[0]
            said.append(turn_of(random, intent))
        dialogues.append(Dialogue(said, f"{seed}-{number}"))
    return dialogues


def about(name, count, intent="music", seed=0):
    """Gives dialogues that each end with this name."""
    random = Random(seed)
    return [Dialogue([turn_of(random, intent), turn_of(random, intent, name)], f"{name}-{at}") for at in range(count)]


def raw(dialogues):
    return [
        Dialogue([Turn(turn.text, meta=turn.meta) for turn in one.turns], one.id, meta=one.meta) for one in dialogues
    ]


def turns_in(dialogues, intent=None):
    return sum(intent in (None, turn.intent) for one in dialogues for turn in one.turns)


def samples_of(before, now, **others):
    corpus = Corpus.from_dialogues([*before, *now], for_training=True)
    rows = np.flatnonzero(corpus.target)
    new = corpus.dialogue[rows] >= len(before)
    return Samples.of(corpus, rows, new=new, origin=1 + new, **others)


def add(store, *files, **options):
    import_dialogues(store, "default", [(f"file{at}.jsonl", one) for at, one in enumerate(files)], **options)
    return dataset_named(store, "default")


WEEK = [*log(250, 1, mix=(1, 3, 1)), *about("陆星澜", 25)]
