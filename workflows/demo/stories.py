"""Gives addresses to the dialogues worth showing, pins them, and keeps one that was typed."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile

from db.data.datasets import Dataset, dataset_named
from db.data.dialogues import dialogue_named
from db.data.pins import MAX_CAPTION, Pin, add_pin, all_pins, move_pin, remove_pin, restore_pin, set_caption
from db.labelling import labels
from db.queries import stories
from db.queries.stories import Place
from db.workspace.store import Store
from drawing.intents import IntentStyles
from drawing.language import _
from gisnn.dialogue import Turn
from gisnn.errors import InputError
from workflows.data.typed import add_dialogue
from workflows.models.what_if import words

_STORED = re.compile(r"(\d{1,9}):(.+)")
_BESIDE = "\t"  # between the addresses of two stored samples; a dialogue's name is shown on one line


@dataclass(frozen=True)
class Story:
    """A Story is one dialogue, or two that end in the same words. `key` is its address."""

    key: str
    dialogues: list[list[Turn]]
    kind: str = ""
    caption: str = ""

    def title(self, colours: IntentStyles) -> str:
        """Says where the story is from, and leaves it to the live answer to say how it ends."""
        titles = {
            "paper-same-words": _("The paper's Table 1: same words, different history"),
            "paper-slip": _("The paper's Table 1: a misheard character"),
            "paper-shift": _("The paper's Table 1: a change of mind"),
            "paper-table-4-1": _("The paper's Table 4: words that need their history"),
            "paper-table-4-2": _("The paper's Table 4: a history that could mislead"),
            "set_aside": _("From this dataset: a topic shift")
            if colours.has_topics
            else _("From this dataset: a shift"),
            "settled": _("From this dataset: a follow-up that needed its history"),
            "misled": _("From this dataset: misled by the history"),
            "same_words": _("From this dataset: same words, different history"),
            "stored": _("From this dataset"),
        }
        return self.caption or titles.get(self.kind, _("A pinned dialogue"))

    def says_the_same(self, other: "Story") -> bool:
        return list(map(words, self.dialogues)) == list(map(words, other.dialogues))


def pinned(dataset: Dataset) -> list[Story]:
    return of_pins(dataset, all_pins(dataset))


def of_pins(dataset: Dataset, kept: Sequence[Pin]) -> list[Story]:
    """Gives each pin's story. A pin holds its own words, so it outlives the stored dialogue that it came from.

    That dialogue gives its current labels for as long as it is there and says what was pinned.
    """
    sources = [_places(pin.source or _BESIDE * (len(pin.dialogues) - 1)) for pin in kept]
    stored = stories.turns_at(dataset, [place for places in sources for place in places if place])

    def current(turns: list[Turn], place: Place | None) -> list[Turn]:
        start = stored.get(place, []) if place else []
        return [*start, *turns[len(start) :]] if words(start) == words(turns[: len(start)]) else turns

    return [
        Story(f"pin-{pin.id}", list(map(current, pin.dialogues, places)), "", pin.caption)
        for pin, places in zip(kept, sources, strict=True)
    ]


def pin(dataset: Dataset, story: Story, caption: str) -> int:
    """Pins the story, with the address of the stored turns that each of its dialogues begins with."""
    places = [_stored_start(turns) for turns in story.dialogues]
    return add_pin(dataset, story.dialogues, caption, address_of(places) if any(places) else None)


def at_address(dataset: Dataset, key: str, offered: Sequence[Story]) -> Story | None:
    """Gives one of those `offered`, a pin, or any stored sample as "TURN:DIALOGUE"."""
    if story := next((one for one in (pinned(dataset) if key.startswith("pin-") else offered) if one.key == key), None):
        return story
    places = _places(key)
    said = stories.turns_at(dataset, [place for place in places[:2] if place])
    whole = len(said) == len(places) and len({turns[-1].text for turns in said.values()}) == 1
    return Story(key, list(said.values()), "stored") if whole else None


def address_of(places: Sequence[Place | None]) -> str:
    return _BESIDE.join("{}:{}".format(*place) if place else "" for place in places)


def keep(store: Store, dataset_name: str, turns: Sequence[Turn], *, annotator: str) -> str:
    """Adds a typed dialogue to the training split, once, and gives its name. Only a person's labels go with it."""
    check_keepable(dataset_name, turns)
    name = add_dialogue(store, dataset_name, [f"{turn.speaker}: {turn.text}" for turn in turns])
    dataset = dataset_named(store, dataset_name)
    stored = dialogue_named(dataset, name)
    said = [turn for turn in turns if turn.text.strip()]
    for turn, there, turn_id in zip(said, stored.dialogue.turns, stored.turn_ids, strict=True):
        if turn.labels and turn.intent and turn.intent != there.intent:
            labels.record(dataset, turn_id, turn.intent, annotator=annotator, new_intent=True)
    return name


def check_keepable(dataset_name: str, turns: Sequence[Turn]) -> None:
    """Refuses a dialogue that has validation or test turns of that dataset in it.

    In training those turns would leak, and beside them a typed turn would change the scores.
    """
    if any(turn.meta.get("dataset") == dataset_name and turn.meta["split"] != "train" for turn in turns):
        raise InputError(
            "This dialogue continues one that is held out to test the model, so it cannot join this dataset. Pin it, "
            "or start again and type your own."
        )


def _places(address: str) -> list[Place | None]:
    parts = map(_STORED.fullmatch, address.split(_BESIDE))
    return [(int(part[1]), part[2]) if part else None for part in parts]


def _stored_start(turns: Sequence[Turn]) -> Place | None:
    """Gives the place of the last user turn up to which `turns` are a stored dialogue, unaltered."""
    name = turns[0].meta.get("place", (0, None))[1]
    start = takewhile(lambda pair: pair[1].meta.get("place") == (pair[0], name), enumerate(turns))
    return max((turn.meta["place"] for _at, turn in start if turn.speaker == "user"), default=None)
