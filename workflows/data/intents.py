"""Says how a dataset's intents are shown, and by which spellings they are searched for."""

import re
from dataclasses import dataclass
from functools import cached_property, lru_cache

from db.data.datasets import Dataset, display_names, intent_names, intent_topics
from db.data.intents import (
    MAX_DESCRIPTION,
    ChangedMeanwhile,
    Intent,
    add,
    all_intents,
    archive,
    edit,
    merge,
    name_topic,
)
from drawing.intents import IntentStyles

_SAMPLE_IN_CHINESE = {
    "alarm": "闹钟",
    "call": "打电话",
    "chat": "闲聊",
    "message": "发消息",
    "music": "音乐",
    "navigation": "导航",
    "smart_home": "智能家居",
    "weather": "天气",
}


@dataclass(frozen=True)
class WithIntents:
    """A WithIntents holds a dataset, and its intents as they were when first asked for."""

    dataset: Dataset

    @cached_property
    def intents(self) -> list[str]:
        return list(intent_names(self.dataset).values())

    @cached_property
    def topics(self) -> dict[str, str]:
        return intent_topics(self.dataset)

    @cached_property
    def colours(self) -> IntentStyles:
        """Gives each intent's colour by its name, and also its display name and its topic."""
        return IntentStyles(self.topics, *display_names(self.dataset))


def describe_sample(dataset: Dataset) -> None:
    """Gives the built-in dataset's intents their Chinese display names, and puts calls and messages into one topic."""
    for name, title in _SAMPLE_IN_CHINESE.items():
        topic = "contacts" if name in ("call", "message") else None
        edit(dataset, name, {"topic": topic, "display_names": {"zh": title}})
    name_topic(dataset, "contacts", {"zh": "通讯"})


@lru_cache(maxsize=10_000)
def spellings(name: str) -> list[str]:
    """Gives the initials and the full spelling in lower case, such as bfyy and bofangyinyue for 播放音乐."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    if not spaced.isascii():
        from gisnn.text.pinyin import readings, spelling

        sounds = zip(spaced, readings(spaced), strict=True)
        spaced = "".join(f" {spelling(reading)[0]} " if reading else character for character, reading in sounds)
    words = re.findall(r"[^\W_]+", spaced.lower())
    return ["".join(word[0] for word in words), "".join(words)]
