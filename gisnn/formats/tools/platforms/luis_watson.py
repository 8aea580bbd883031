"""Reads the examples in a LUIS app or batch test, and in a Watson Assistant skill."""

from collections.abc import Iterator
from typing import Any

from gisnn.dialogue import Dialogue, Turn
from gisnn.formats import values
from gisnn.formats.json_records import numbered
from gisnn.formats.source import Record, Source
from gisnn.formats.tools.shapes import has_key, list_at, objects_at
from gisnn.formats.tools.spans import Entity, innermost, offset, spans_of
from gisnn.formats.values import Refusal, as_object

_IRRELEVANT = "Irrelevant"  # what Watson's own pages call a counterexample


def is_luis(record: dict[str, Any]) -> bool:
    is_example = record.keys() == {"text", "intent", "entities"} and has_key(record["entities"], "startPos")
    return is_example or "luis_schema_version" in record


def is_watson(record: dict[str, Any]) -> bool:
    return has_key(_workspace(record).get("intents"), "examples")


def _workspace(skill: dict[str, Any]) -> dict[str, Any]:
    return skill["workspace"] if isinstance(skill.get("workspace"), dict) else skill


def read_luis(source: Source, records: list[Record]) -> None:
    source.implies_none = True
    for place, value in records:
        with source.record(place):
            record = as_object(value, "a record")
            examples = [(place, record)]  # a batch test is a bare list of examples
            if "utterances" in record:
                examples = numbered(list_at(record, "utterances"))
                for _ in list_at(record, "patterns"):
                    source.note_count("Templates and patterns left out")
            for inner, item in examples:
                with source.record(inner):
                    example = as_object(item, "an example")
                    turn = _turn(example, example.get("intent"))
                    turn.spans = innermost(source, turn.text, _luis_entities(example), utf16=True)
                    source.add(Dialogue([turn]))


def _luis_entities(example: dict[str, Any]) -> Iterator[Entity]:
    """Gives the entities, children before parents. LUIS counts an entity's last character as its end."""
    entities = objects_at(example, "entities")
    for entity in entities:
        entities += objects_at(entity, "children")
    for entity in sorted(entities, key=lambda one: bool(one.get("children"))):
        last = offset(entity.get("endPos"))
        yield Entity(entity.get("startPos"), None if last is None else last + 1, entity.get("entity"))


def read_watson(source: Source, records: list[Record]) -> None:
    source.implies_none = True
    examples: list[tuple[Any, Any]] = []
    for place, value in records:
        with source.record(place):
            workspace = _workspace(as_object(value, "the file"))
            titles = _action_titles(workspace)
            for block in objects_at(workspace, "intents"):
                if (intent := values.as_intent(block.get("intent"))) is None:
                    raise Refusal(
                        "a block needs 'intent' and 'examples'. Its keys are {keys}.", keys=values.listed(block)
                    )
                examples += [(titles.get(intent) or intent, one) for one in list_at(block, "examples")]
            for example in list_at(workspace, "counterexamples"):
                source.note_count("Counterexamples, labelled {intent!r}", intent=_IRRELEVANT)
                examples.append((_IRRELEVANT, example))
    for place, (intent, item) in numbered(examples):
        with source.record(place):
            example = as_object(item, "an example")
            turn = _turn(example, intent)
            turn.spans = spans_of(turn.text, _watson_entities(example), utf16=True)
            source.add(Dialogue([turn]))


def _action_titles(workspace: dict[str, Any]) -> dict[str, Any]:
    """Gives the title of the action that each intent starts, since such an intent's own name is only a number."""
    conditions = ((action.get("condition"), action.get("title")) for action in objects_at(workspace, "actions"))
    return {str(condition.get("intent")): title for condition, title in conditions if isinstance(condition, dict)}


def _watson_entities(example: dict[str, Any]) -> Iterator[Entity]:
    for mention in objects_at(example, "mentions"):
        start, end = [*list_at(mention, "location"), None, None][:2]
        yield Entity(start, end, mention.get("entity"))


def _turn(example: dict[str, Any], intent: Any) -> Turn:
    return Turn(values.turn_text(example, "text"), intent=values.as_intent(intent))
