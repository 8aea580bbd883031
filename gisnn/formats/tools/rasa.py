"""Reads and writes Rasa's NLU examples and test stories. Examples are also read from JSON."""

import re
from collections.abc import Iterator
from itertools import takewhile
from typing import Any

from gisnn.dialogue import Dialogue, Turn
from gisnn.formats import native, values
from gisnn.formats.json_records import numbered
from gisnn.formats.source import Record, Source
from gisnn.formats.values import Refusal, as_list, as_object, shown
from gisnn.formats.writing import Written, count_turns, with_ids
from gisnn.messages import Message

JSON_KEY = "rasa_nlu_data"
# [text](type), [text](type:value), [text]{"entity": ...} and [text][{"entity": ...}, ...]
_ENTITY = re.compile(r"\[([^\[\]]{1,300})\](?:\([^()]{1,300}\)|\{[^{}]{1,600}\}|\[\s*\{[^\[\]]{1,900}\])")
# Our key in `metadata` for a text to be taken as it stands, with its brackets and outer spaces.
_LITERAL = "literal"
# Our key in an example's `metadata` for the id of its dialogue.
_DIALOGUE = "dialogue_id"


def read_json(source: Source, records: list[Record]) -> None:
    examples: list[Any] = []
    for place, record in records:
        with source.record(place):
            whole = as_object(record, "the file")
            data = as_object(whole.get(JSON_KEY), repr(JSON_KEY))
            examples += as_list(data.get("common_examples"), "'common_examples'")
    for place, example in numbered(examples):
        with source.record(place):
            source.add(Dialogue(native.parse_turns([example], source)))


def read_yaml(source: Source) -> None:
    from gisnn.formats.yaml_documents import load_documents

    documents = [document for document in load_documents(source) if isinstance(document, dict)]
    if not any("nlu" in document or "stories" in document for document in documents):
        raise source.error("it has neither 'nlu' nor 'stories', which hold Rasa's utterances.")
    for document in documents:
        for key, read_item in (("nlu", _read_block), ("stories", _read_story)):
            noun = Message("an item of {key!r}", key=key)
            with source.record(_place(document, key)):
                for item in as_list(document.get(key) or None, repr(key)):
                    with source.record(_place(item, None) or _place(document, key)):
                        read_item(source, as_object(item, noun))
    source.reading.dialogues = _joined(source.reading.dialogues)


def _joined(examples: list[Dialogue]) -> list[Dialogue]:
    """Puts each example into the longest one that has its id, and its turns as history."""
    longest: dict[str | None, Dialogue] = {}
    for example in sorted(examples, key=lambda one: -len(one.turns)):
        longest.setdefault(example.id, example)
    kept = []
    for example in examples:
        whole, last = longest[example.id], len(example.turns) - 1
        said = [[(turn.speaker, turn.text) for turn in one.turns[: last + 1]] for one in (example, whole)]
        if example.id and example is not whole and said[0] == said[1] and not whole.turns[last].target:
            whole.turns[last] = example.turns[last]
        else:
            kept.append(example)
    return kept


def _place(mapping: Any, key: str | None, below: int = 0) -> int:
    """Gives the line of a YAML mapping or of one of its values, or 0 for anything else."""
    return mapping.lines.get(key, mapping.line) + below if hasattr(mapping, "lines") else 0


def _text_of(value: Any, metadata: dict[str, Any]) -> str:
    text = values.as_text(value)
    values.check_text(text)
    return text if metadata.get(_LITERAL) else values.as_text(_plain(text))


def _plain(text: str) -> str:
    return _ENTITY.sub(r"\1", text).strip()


def _metadata_of(holder: dict[str, Any]) -> dict[str, Any]:
    metadata = holder.get("metadata") or {}
    return dict(metadata) if isinstance(metadata, dict) else {"metadata": metadata}


def _read_block(source: Source, block: dict[str, Any]) -> None:
    if block.keys() & {"synonym", "regex", "lookup"}:
        source.note_count("Synonyms, regexes and lookup tables left out")
        return
    intent = values.as_intent(block.get("intent"))
    if intent is None or "examples" not in block:
        raise Refusal("a block needs 'intent' and 'examples'. Its keys are {keys}.", keys=values.listed(block))
    for place, example in _examples(block):
        with source.record(place):
            example = as_object(example, "an example")
            metadata = _metadata_of(block) | _metadata_of(example)
            turn = Turn(_text_of(example.get("text"), metadata), intent=intent)
            history = native.parse_turns(metadata.pop("history", None) or None, source)
            for earlier in history:
                earlier.target = False
            own = {"id": metadata.pop(_DIALOGUE, None), "split": metadata.pop("split", None)}
            turn.meta = {key: value for key, value in metadata.items() if key != _LITERAL}
            source.add(native.dialogue_of(own, [*history, turn]))


def _examples(block: dict[str, Any]) -> Iterator[Record]:
    examples = block["examples"]
    if not isinstance(examples, str):
        for example in as_list(examples, "'examples'"):
            place = _place(example, None) or _place(block, "examples")
            yield place, {"text": example} if isinstance(example, str) else example
        return
    for below, line in enumerate(map(str.strip, examples.split("\n")), 1):
        place = _place(block, "examples", below)
        if line.startswith("-"):
            yield place, {"text": line[1:]}
        elif line and not line.startswith("#"):
            yield place, Refusal("the example {line} must start with '- '.", line=shown(line))


def _read_story(source: Source, story: dict[str, Any]) -> None:
    metadata = _metadata_of(story)
    steps = [as_object(step, "a step") for step in as_list(story.get("steps") or None, "'steps'")]
    if not any("user" in step or "bot" in step for step in steps):
        source.note_count("Stories left out that have no utterances")
        return
    turns = []
    for step in steps:
        if "user" in step:
            turns.append(Turn(_text_of(step["user"], metadata), intent=values.as_intent(step.get("intent"))))
        elif "bot" in step:
            turns.append(Turn(_text_of(step["bot"], metadata), "system"))
        elif "intent" in step or "or" in step:
            line = source.where(_place(step, None))
            raise Refusal("the step at {line} has no 'user' text, so the history has a gap.", line=line)
        else:
            source.note_count("Steps left out that have no text, such as actions")
    history_only = as_list(metadata.pop("history_only", None) or None, "'history_only'")
    for index, turn in enumerate(turns):
        turn.target = str(index) not in history_only
    metadata.pop(_LITERAL, None)
    source.add(native.dialogue_of(metadata | {"id": story.get("story")}, turns))


def write_nlu(dialogues: list[Dialogue]) -> Written:
    """Writes an example for each labelled sample, with its id and history in `metadata`, which Rasa ignores."""
    from gisnn.formats.yaml_documents import Block, dump_document

    by_intent: dict[str, list[dict[str, Any]]] = {}
    for dialogue in dialogues:
        said = [t.text if t.speaker == "user" else {"speaker": "system", "text": t.text} for t in dialogue.turns]
        for index, turn in enumerate(dialogue.turns):
            if turn.is_sample and turn.intent:
                own = {_DIALOGUE: dialogue.id, "history": said[:index], "split": dialogue.split}
                metadata = _filled(**own, literal=_plain(turn.text) != turn.text)
                by_intent.setdefault(turn.intent, []).append(_filled(text=turn.text, metadata=metadata))
    blocks = []
    for intent, examples in by_intent.items():
        fit_lines = all("metadata" not in example and example["text"].isprintable() for example in examples)
        lines = Block("".join(f"- {example['text']}\n" for example in examples))
        blocks.append({"intent": intent, "examples": lines if fit_lines else examples})
    left_out = count_turns(dialogues, "Samples without a label", lambda turn: turn.is_sample and not turn.intent)
    left_out += count_turns(dialogues, "Labels of turns that are not samples", lambda t: t.intent and not t.is_sample)
    ends = [Dialogue(list(takewhile(lambda t: not (t.is_sample and t.intent), one.turns[::-1]))) for one in dialogues]
    left_out += count_turns(ends, "Other turns after a dialogue's last label", lambda turn: not turn.is_sample)
    return Written(dump_document({"version": "3.1", "nlu": blocks}), left_out + _never_held(dialogues))


def write_stories(dialogues: list[Dialogue]) -> Written:
    from gisnn.formats.yaml_documents import dump_document

    stories = []
    for name, dialogue in with_ids(dialogues):
        turns = dialogue.turns
        history_only = [index for index, turn in enumerate(turns) if not turn.target]
        literal = any(_plain(turn.text) != turn.text for turn in turns)
        metadata = _filled(split=dialogue.split, history_only=history_only, literal=literal)
        steps = [_filled(user=t.text, intent=t.intent) if t.speaker == "user" else {"bot": t.text} for t in turns]
        stories.append(_filled(story=name, metadata=metadata, steps=steps))
    left_out = count_turns(dialogues, "Labels of system turns", lambda t: t.intent and t.speaker == "system")
    return Written(dump_document({"version": "3.1", "stories": stories}), left_out + _never_held(dialogues))


def _filled(**items: Any) -> dict[str, Any]:
    return {key: value for key, value in items.items() if value}


def _never_held(dialogues: list[Dialogue]) -> list[str]:
    left_out = count_turns(dialogues, "The annotators of turns", lambda turn: turn.labels)
    left_out += count_turns(
        dialogues, "The brackets in texts that Rasa itself will read as entities", lambda t: _ENTITY.search(t.text)
    )
    keys = {key for one in dialogues for meta in (one.meta, *(turn.meta for turn in one.turns)) for key in meta}
    return left_out + ([Message("Metadata: {keys}.", keys=values.listed(sorted(keys)))] if keys else [])
