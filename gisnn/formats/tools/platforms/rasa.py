"""Reads Rasa's NLU examples and test stories from YAML, and its examples from the older JSON and Markdown."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from gisnn.dialogue import Dialogue, Turn
from gisnn.formats import native, values
from gisnn.formats.json_records import numbered
from gisnn.formats.source import Record, Source
from gisnn.formats.spans import cell_spans
from gisnn.formats.tools.shapes import objects_at
from gisnn.formats.tools.spans import Entity, innermost, joined, spans_of
from gisnn.formats.values import Refusal, as_list, as_object, shown
from gisnn.messages import Message

JSON_KEY = "rasa_nlu_data"
# [text](type), [text](type:value), [text]{"entity": ...} and [text][{"entity": ...}, ...]
ENTITY = re.compile(r"\[([^\[\]]{1,300})\](\([^()]{1,300}\)|\{[^{}]{1,600}\}|\[\s*\{[^\[\]]{1,900}\])")
# Our keys in `metadata`: for a text to be taken as it stands, with its brackets and outer spaces; for the id of an
# example's dialogue; and for the real names of the intents that were renamed for Rasa.
LITERAL, DIALOGUE, REAL_NAMES = "literal", "dialogue_id", "real_names"
# This key of ours has `UNKNOWN` for a turn that is not annotated, or as JSON the spans that marks cannot hold.
OUR_SPANS, UNKNOWN = "unmarked_spans", "unknown"
MARKDOWN_SECTION = re.compile(r"^[ \t]*##[ \t]*(intent|synonym|regex|lookup)[ \t]*:(.*)", re.MULTILINE)
_MARKDOWN_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)


def read_json(source: Source, records: list[Record]) -> None:
    examples: list[Any] = []
    source.implies_none = True
    for place, record in records:
        with source.record(place):
            whole = as_object(record, "the file")
            data = as_object(whole.get(JSON_KEY), repr(JSON_KEY))
            examples += as_list(data.get("common_examples"), "'common_examples'")
    for place, example in numbered(examples):
        with source.record(place):
            record = dict(as_object(example, "an example"))
            marked = objects_at(record, "entities")
            record.pop("entities", None)
            (turn,) = native.parse_turns([record | {"intent": [record.get("intent")]}], source)
            entities = [Entity(e.get("start"), e.get("end"), e.get("entity"), value=e.get("value")) for e in marked]
            turn.spans = spans_of(turn.text, entities) or turn.spans or ()
            source.add(Dialogue([turn]))


def read_markdown(source: Source) -> None:
    text = _MARKDOWN_COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), source.text)
    kind = intent = None
    source.implies_none = True
    for place, line in enumerate(map(str.strip, text.split("\n")), 1):
        with source.record(place):
            if section := MARKDOWN_SECTION.match(line):
                kind, intent = section[1], section[2]
                if kind != "intent":
                    source.note_count("Synonyms, regexes and lookup tables left out")
            elif line.startswith("##"):
                kind = "unknown"
                raise Refusal("the heading {line} must be as in '## intent:NAME'.", line=shown(line))
            elif line and not line.startswith("#") and kind == "intent":
                if not line.startswith(("-", "*", "+")):
                    raise Refusal("the example {line} must start with '- '.", line=shown(line))
                source.add(Dialogue([_turn_of(source, line[1:], {}, intent)]))


def read_yaml(source: Source) -> None:
    from gisnn.formats.yaml_documents import load_documents

    documents = [document for document in load_documents(source) if isinstance(document, dict)]
    if not any("nlu" in document or "stories" in document for document in documents):
        raise source.error("it has neither 'nlu' nor 'stories', which hold Rasa's utterances.")
    source.implies_none = True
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


def _turn_of(source: Source, value: Any, metadata: dict[str, Any], intent: Any = None) -> Turn:
    """Reads a text whose entities are marked in it."""
    text, name = values.as_text(value), values.as_intent(intent)
    values.check_text(text)
    if isinstance(real_names := metadata.get(REAL_NAMES), dict):
        name = values.as_intent(real_names.get(name, name))
    text, entities = (text, []) if metadata.get(LITERAL) else unmarked(text)
    turn = Turn(values.as_text(text), intent=name, spans=innermost(source, text, entities))
    if not entities and (kept := metadata.get(OUR_SPANS)):
        turn.spans = cell_spans(kept, text)
    return turn


def unmarked(text: str) -> tuple[str, list[Entity]]:
    """Gives an example's text without its marks, and the entities that they stand for."""
    return joined(_parts(text))


def _parts(text: str) -> Iterator[tuple[str, list[tuple[Any, Any]]]]:
    position = 0
    for found in ENTITY.finditer(text):
        yield text[position : found.start()], []
        yield found[1], _names_and_values(found[2])
        position = found.end()
    yield text[position:], []


def _names_and_values(mark: str) -> list[tuple[Any, Any]]:
    if mark.startswith("("):
        name, _, value = mark[1:-1].partition(":")
        return [(name, value)] if name.strip() else []
    with suppress(ValueError, RecursionError):
        found = json.loads(mark)
        every = found if isinstance(found, list) else [found]
        return [(one["entity"], one.get("value")) for one in every if isinstance(one, dict) and "entity" in one]
    raise Refusal("the entity {mark} is not valid JSON.", mark=shown(mark))


def _metadata_of(holder: dict[str, Any]) -> dict[str, Any]:
    metadata = holder.get("metadata") or {}
    return dict(metadata) if isinstance(metadata, dict) else {"metadata": metadata}


def _without_ours(metadata: dict[str, Any]) -> dict[str, Any]:
    ours = (LITERAL, REAL_NAMES, OUR_SPANS)
    return {key: value for key, value in metadata.items() if key not in ours}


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
            turn = _turn_of(source, example.get("text"), metadata, intent)
            history = native.parse_turns(metadata.pop("history", None) or None, source)
            for earlier in history:
                earlier.target = False
            own = {"id": metadata.pop(DIALOGUE, None), "split": metadata.pop("split", None)}
            turn.meta = _without_ours(metadata) | turn.meta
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
    turns: list[Turn] = []
    by_turn = as_object(metadata.get(OUR_SPANS) or {}, repr(OUR_SPANS))
    for step in steps:
        if "user" in step:
            # Entities that are only listed have no place in the text.
            kept = by_turn.get(str(len(turns))) or (UNKNOWN if step.get("entities") else None)
            turns.append(_turn_of(source, step["user"], metadata | {OUR_SPANS: kept}, step.get("intent")))
        elif "bot" in step:
            turns.append(replace(_turn_of(source, step["bot"], metadata), speaker="system", spans=None))
        elif "intent" in step or "or" in step:
            line = source.where(_place(step, None))
            raise Refusal("the step at {line} has no 'user' text, so the history has a gap.", line=line)
        else:
            source.note_count("Steps left out that have no text, such as actions")
    history_only = as_list(metadata.pop("history_only", None) or None, "'history_only'")
    for index, turn in enumerate(turns):
        turn.target = str(index) not in history_only
    source.add(native.dialogue_of(_without_ours(metadata) | {"id": story.get("story")}, turns))
