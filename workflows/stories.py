"""Dialogues worth showing: the paper's, the clearest in the user's own data, and those that were pinned."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from analysis.steps import Happening, Step
from db import labels, pins, stories
from db.datasets import Dataset, dataset_named
from db.dialogues import dialogue_named
from db.store import Store
from db.stories import Place
from drawing.language import _
from gisnn.dialogue import Turn
from gisnn.paper import TABLE_4_DIALOGUES
from workflows.scenes import Stage
from workflows.typed import add_dialogue

_CANDIDATES, _OF_A_KIND = 60, 3
_STORED = re.compile(r"(\d{1,9}):(.+)")
_BESIDE = "\t"  # between the addresses of two stored samples; a dialogue's name is shown on one line

_NAMES = {  # how datasets name the two intents of the paper's examples
    "music": re.compile(r"^(?!(no|not|non)[\W_]|非).*(music|song|音乐|歌)", re.IGNORECASE),
    "call": re.compile(r"(?<![a-z])(call|phone)|通话|电话", re.IGNORECASE),
}
_STARTING = re.compile(r"play|make|播放|点歌|拨打", re.IGNORECASE)
_SONG, _CONTACT = (("点一首筷子兄弟的歌", "父亲"), "music"), (("选取联系人", "父亲"), "call")
_PAPER: dict[str, list[tuple[tuple[str, ...], str]]] = {
    "paper-same-words": [_SONG, _CONTACT],
    "paper-slip": [(("你这机器人会干点啥", "张首歌"), "music")],
    "paper-shift": [(("打开桌面文件", "算了放歌吧"), "music")],
    **{f"paper-table-4-{at}": [(texts, "music")] for at, texts in enumerate(TABLE_4_DIALOGUES, 1)},
}


@dataclass(frozen=True)
class Story:
    """One dialogue, or two that end in the same words. `key` is its address."""

    key: str
    dialogues: list[list[Turn]]
    kind: str = ""
    caption: str = ""

    @property
    def title(self) -> str:
        """It says where the story is from, and leaves it to the live answer to say how it ends."""
        titles = {
            "paper-same-words": _("The paper's Table 1: same words, different history"),
            "paper-slip": _("The paper's Table 1: a misheard character"),
            "paper-shift": _("The paper's Table 1: a change of mind"),
            "paper-table-4-1": _("The paper's Table 4: words that need their history"),
            "paper-table-4-2": _("The paper's Table 4: a history that could mislead"),
            "set_aside": _("From this dataset: a change of topic"),
            "settled": _("From this dataset: rescued by the history"),
            "misled": _("From this dataset: misled by the history"),
            "same_words": _("From this dataset: same words, different history"),
            "stored": _("From this dataset"),
        }
        return self.caption or titles.get(self.kind, _("A pinned dialogue"))


def from_the_paper(intents: Sequence[str]) -> list[Story]:
    """Those whose intents the dataset has. Where it has only music and one other, a call is that other."""
    fitting = {
        role: min(named, key=lambda name: (not _STARTING.search(name), len(name)))
        for role, pattern in _NAMES.items()
        if (named := list(filter(pattern.search, intents)))
    }
    if "music" in fitting and len(intents) == 2:
        fitting["call"] = next(name for name in intents if name != fitting["music"])
    return [
        Story(key, [[*map(Turn, texts[:-1]), Turn(texts[-1], intent=fitting[role])] for texts, role in told], key)
        for key, told in _PAPER.items()
        if all(role in fitting for _texts, role in told)
    ]


def from_the_data(stage: Stage) -> list[Story]:
    """Stored predictions name the candidates, and the run is then asked about each."""
    dataset, run = stage.dataset, stage.run
    pairs = [places[:2] for places in stories.ambiguous(dataset, run, _OF_A_KIND - 1)]

    def drop(told: list[Step]) -> float:
        return (told[0].gate or 0) - (told[-1].gate or 0) + told[-1].confidence

    def gain(told: list[Step]) -> float:
        return told[-1].gain + told[-1].confidence

    return [
        *_clearest(stage, stories.shifts(dataset, run, _CANDIDATES), ("set_aside", "shift"), drop),
        *_clearest(stage, stories.rescues(dataset, run, _CANDIDATES), ("settled",), gain),
        *(story for places in pairs if (story := _stored(dataset, places, "same_words"))),
        *_clearest(stage, stories.misreadings(dataset, run, _CANDIDATES), ("misled",), gain)[:1],
    ]


def pinned(dataset: Dataset) -> list[Story]:
    found = []
    for pin in pins.all_pins(dataset):
        source = at_address(dataset, pin.source, []) if pin.source else None
        # A stored dialogue gives its current labels, for as long as it still says what was pinned.
        current = source and [_words(turns) for turns in source.dialogues] == [_words(turns) for turns in pin.dialogues]
        found.append(Story(f"pin-{pin.id}", source.dialogues if source and current else pin.dialogues, "", pin.caption))
    return found


def pin(dataset: Dataset, story: Story, caption: str) -> int:
    return pins.add_pin(dataset, story.dialogues, caption, story.key if _STORED.match(story.key) else None)


def at_address(dataset: Dataset, key: str, offered: Sequence[Story]) -> Story | None:
    """One of those `offered`, a pin, or any stored sample as "TURN:DIALOGUE"."""
    if story := next((one for one in (pinned(dataset) if key.startswith("pin-") else offered) if one.key == key), None):
        return story
    parts = [_STORED.fullmatch(part) for part in key.split(_BESIDE)]
    places = [(int(part[1]), part[2]) for part in parts if part]
    return _stored(dataset, places, "stored") if len(places) == len(parts) <= 2 else None


def keep(store: Store, dataset_name: str, turns: Sequence[Turn], *, annotator: str) -> str:
    """Adds a typed dialogue, once, and gives its name. Only the labels that a person gave it there go with it.

    One that continues a stored dialogue joins that one's split, so that no test dialogue leaks into training.
    """
    lines = [f"{turn.speaker}: {turn.text}" for turn in turns]
    name = add_dialogue(store, dataset_name, lines, turns[0].meta.get("split", "train"))
    dataset = dataset_named(store, dataset_name)
    stored = dialogue_named(dataset, name)
    said = [turn for turn in turns if turn.text.strip()]
    for turn, there, turn_id in zip(said, stored.dialogue.turns, stored.turn_ids, strict=True):
        if turn.labels and turn.intent and turn.intent != there.intent:
            labels.record(dataset, turn_id, turn.intent, annotator=annotator)
    return name


def _clearest(
    stage: Stage, places: list[Place], wanted: tuple[Happening, ...], clarity: Callable[[list[Step]], float]
) -> list[Story]:
    """The best few of different intents and words. One with no wrong turn before its last is preferred."""
    said = stories.turns_at(stage.dataset, places)
    told = zip(said, stage.steps_of_each(list(said.values()), 6), strict=True)
    fitting = [(place, steps) for place, steps in told if steps[-1].happening in wanted]
    fitting.sort(key=lambda one: (any(step.right is False for step in one[1][:-1]), -clarity(one[1][-2:])))
    chosen: list[Story] = []
    seen: set[object] = set()
    for place, steps in fitting:
        marks = {steps[-1].turn.text, (steps[-1].before, steps[-1].intent)}
        if seen.isdisjoint(marks):
            seen |= marks
            chosen.append(Story(_address([place]), [said[place]], wanted[0]))
    return chosen[:_OF_A_KIND]


def _stored(dataset: Dataset, places: list[Place], kind: str) -> Story | None:
    said = stories.turns_at(dataset, places)
    whole = len(said) == len(places) and len({turns[-1].text for turns in said.values()}) == 1
    return Story(_address(places), list(said.values()), kind) if whole else None


def _address(places: list[Place]) -> str:
    return _BESIDE.join(f"{turn}:{name}" for turn, name in places)


def _words(turns: Sequence[Turn]) -> list[tuple[str, str]]:
    return [(turn.speaker, turn.text) for turn in turns]


def unlabelled(turns: Sequence[Turn]) -> list[Turn]:
    """Labels are of the dialogue as it was. They say nothing of one that has been changed."""
    return [replace(turn, intent=None, labels=()) for turn in turns]
