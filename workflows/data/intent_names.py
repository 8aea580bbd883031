"""Carries intents' topics and display names in a native file.

They stand under one key of its first dialogue. A line of their own would be a bad record to earlier releases, which
keep such a key as metadata.
"""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from db.data import intents
from db.data.datasets import Dataset, checked_name, display_names, intent_topics
from drawing.language import LANGUAGES
from gisnn.data.topics import default_topic
from gisnn.dialogue import Dialogue
from gisnn.errors import InputError
from gisnn.formats import Reading

KEY = "_intents"


@dataclass
class FileNames:
    """FileNames are the display names that files give, by the intent's name and then by language."""

    of_intents: dict[str, dict[str, str]] = field(default_factory=dict)
    of_their_topics: dict[str, dict[str, str]] = field(default_factory=dict)


def with_names(dataset: Dataset, dialogues: list[Dialogue]) -> list[Dialogue]:
    """Adds what has been set for the intents that these dialogues have. Where nothing has, it adds no key."""
    turns = [turn for one in dialogues for turn in one.turns]
    used = {turn.intent for turn in turns} | {label.intent for turn in turns for label in turn.labels}
    of_intents, of_topics = display_names(dataset)
    described = {}
    for name, topic in intent_topics(dataset).items():
        own = {"topic": topic != default_topic(name) and topic, "display_names": of_intents.get(name)}
        own["topic_display_names"] = of_topics.get(topic)
        if name in used and any(own.values()):
            described[name] = {key: value for key, value in own.items() if value}
    # Metadata of another shape under the key is a user's. One of this shape was imported by an earlier release.
    dialogues = [_without_key(one) if _is_names(one.meta.get(KEY)) else one for one in dialogues]
    if described and (at := next((at for at, one in enumerate(dialogues) if KEY not in one.meta), None)) is not None:
        dialogues[at] = replace(dialogues[at], meta=dialogues[at].meta | {KEY: described})
    return dialogues


def take_names(readings: Sequence[Reading]) -> tuple[list[Reading], FileNames]:
    """Gives the readings without the key and with its topics, and the display names. The first to name one wins."""
    taken, names = [], FileNames()
    for reading in readings:
        dialogues, topics = list(reading.dialogues), dict(reading.topics)
        places = [at for at, one in enumerate(dialogues) if KEY in one.meta and _is_names(one.meta[KEY])]
        for at in places:
            for intent, given in dialogues[at].meta[KEY].items():
                topics.setdefault(intent, given.get("topic", default_topic(intent)).strip())
                names.of_intents.setdefault(intent, given.get("display_names", {}))
                names.of_their_topics.setdefault(intent, given.get("topic_display_names", {}))
            dialogues[at] = _without_key(dialogues[at])
        taken.append(replace(reading, dialogues=dialogues, topics=topics) if places else reading)
    return taken, names


def give_names(dataset: Dataset, names: FileNames, new_intents: Collection[str]) -> None:
    """Names the intents that an import added, and the topics that only they are in.

    So a file changes nothing that was there. A display name that already stands for another is passed over.
    """
    topics = intent_topics(dataset)
    earlier = {topic for name, topic in topics.items() if name not in new_intents}
    for name in filter(topics.__contains__, new_intents):
        for language, title in names.of_intents.get(name, {}).items():
            with suppress(InputError):
                intents.edit(dataset, name, {"display_names": {language: title}})
        for language, title in names.of_their_topics.get(name, {}).items() if topics[name] not in earlier else ():
            with suppress(InputError):
                intents.name_topic(dataset, topics[name], {language: title})


def _without_key(dialogue: Dialogue) -> Dialogue:
    return replace(dialogue, meta={key: value for key, value in dialogue.meta.items() if key != KEY})


def _is_names(value: Any) -> bool:
    checks = {"topic": _is_name, "display_names": _is_by_language, "topic_display_names": _is_by_language}
    if not (value and isinstance(value, dict) and all(isinstance(given, dict) and given for given in value.values())):
        return False
    return all(key in checks and checks[key](one) for given in value.values() for key, one in given.items())


def _is_by_language(value: Any) -> bool:
    return isinstance(value, dict) and all(language in LANGUAGES and _is_name(one) for language, one in value.items())


def _is_name(value: Any) -> bool:
    with suppress(InputError):
        return isinstance(value, str) and bool(checked_name(value, ""))
    return False
