"""Loads job.json's file with Rasa's own readers, changes a label and a span, and saves it with Rasa's own writers."""

import json
from pathlib import Path

from rasa.shared.core.events import UserUttered
from rasa.shared.core.training_data.story_reader.yaml_story_reader import YAMLStoryReader
from rasa.shared.core.training_data.story_writer.yaml_story_writer import YAMLStoryWriter
from rasa.shared.nlu.training_data.loading import load_data

JOB = json.loads(Path("job.json").read_text())
INTENT = JOB["intent"].replace("/", ".")  # its name in Rasa
EXPORT = "theirs.yml"
marked: dict[str, str] = {}


def widen_song(text: str, entities: list[dict]) -> None:
    for entity in entities:
        marked[entity["entity"]] = text[entity["start"] : entity["end"]]
        if entity["entity"] == "song":
            entity.update(end=len(text), value=text[entity["start"] :])


def edit_examples() -> dict[str, str]:
    data = load_data(JOB["file"])
    shown = {example.get("text"): example.get("intent") for example in data.intent_examples}
    for example in data.intent_examples:
        widen_song(example.get("text"), example.get("entities", []))
        if example.get("text") == JOB["changed"]:
            example.set("intent", INTENT)
    data.persist_nlu(EXPORT)
    return shown


def edit_stories() -> dict[str, str]:
    steps = YAMLStoryReader().read_from_file(JOB["file"])
    said = [event for step in steps for event in step.events if isinstance(event, UserUttered)]
    shown = {event.text: event.intent_name for event in said if event.intent_name}
    for event in said:
        widen_song(event.text, event.entities)
        if event.text == JOB["changed"]:
            event.intent["name"] = INTENT
    YAMLStoryWriter().dump(EXPORT, steps, is_test_story=True)
    return shown


if __name__ == "__main__":
    shown = edit_examples() if JOB["format"] == "rasa" else edit_stories()
    Path("account.json").write_text(json.dumps({"export": EXPORT, "shown": shown, "marked": marked}))
