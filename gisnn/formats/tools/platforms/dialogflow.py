"""Reads the training phrases of a Dialogflow agent, from the zip that ES exports or the JSON package of CX."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from gisnn.dialogue import Dialogue, Turn
from gisnn.formats import values
from gisnn.formats.json_records import parse_json
from gisnn.formats.source import Source
from gisnn.formats.tools.shapes import list_at, objects_at
from gisnn.formats.tools.spans import joined, spans_of
from gisnn.formats.values import Refusal, as_list, as_object

_ES_PHRASES = re.compile(r"(?:.*/)?intents/(?P<intent>[^/]+)_usersays_(?P<language>[\w-]+)\.json")
_CX_PHRASES = re.compile(r"(?:.*/)?intents/(?P<intent>[^/]+)/trainingPhrases/(?P<language>[\w-]+)\.json")
_INTENT = re.compile(r"(?:.*/)?intents/.+\.json")


class _PhraseFile(NamedTuple):
    name: str
    intent_file: str
    intent: str  # as the file's name has it, where characters such as / are replaced
    language: str


def is_agent(names: list[str]) -> bool:
    return any(PurePosixPath(name).name == "agent.json" for name in names) and any(map(_INTENT.fullmatch, names))


def is_part(record: dict[str, Any]) -> bool:
    """Says whether a record comes from one file of an agent, which does not name its intent."""
    is_phrase = "isTemplate" in record and isinstance(record.get("data"), list)
    return is_phrase or "trainingPhrases" in record or record.keys() >= {"text", "userDefined"}


def read(source: Source, names: list[str]) -> None:
    """Reads the agent from the files of these names in the source's zip archive."""
    files = list(_phrase_files(names))
    if not files:
        raise source.error("it has no Dialogflow training phrases. Import the agent's whole zip, exported as JSON.")
    languages = sorted({file.language for file in files})
    if languages[1:]:
        source.note("The phrases of every language are read: {languages}.", languages=values.listed(languages))
    present, source.implies_none = set(names), True
    for file in files:
        with source.record((file.name, 1)):
            about = as_object(_load(source, file.intent_file) if file.intent_file in present else {}, "the file")
            # CX has the intent's id under `name`.
            intent = values.as_intent(about.get("displayName") or about.get("name") or file.intent)
            phrases = _load(source, file.name)
            phrases = list_at(phrases, "trainingPhrases") if isinstance(phrases, dict) else phrases
            for number, phrase in enumerate(as_list(phrases, "the file"), 1):
                with source.record((file.name, (None, number))):
                    meta = {"language": file.language} if languages[1:] else {}
                    _add_phrase(source, as_object(phrase, "an example"), intent, meta)


def _phrase_files(names: list[str]) -> Iterator[_PhraseFile]:
    for name in sorted(names):
        if found := _ES_PHRASES.fullmatch(name):
            intent_file = name[: found.end("intent")] + ".json"
        elif found := _CX_PHRASES.fullmatch(name):
            intent_file = f"{name[: found.end('intent')]}/{found['intent']}.json"
        else:
            continue
        yield _PhraseFile(name, intent_file, found["intent"], found["language"])


def _load(source: Source, name: str) -> Any:
    with source.unpacking("zip archive"):
        data = source.archive.read(name)
    options = replace(source.options, encoding=source.options.encoding or "utf-8")
    return parse_json(Source(data, f"{source.reading.name}, {name}", options).text)


def _add_phrase(source: Source, phrase: dict[str, Any], intent: str | None, meta: dict[str, Any]) -> None:
    if phrase.get("isTemplate"):
        source.note_count("Templates and patterns left out")
        return
    text, entities = joined(map(_part, objects_at(phrase, "parts" if "parts" in phrase else "data")))
    turn = Turn(values.as_text(text), intent=intent, meta=meta, spans=spans_of(text, entities))
    source.add(Dialogue([turn]))


def _part(part: dict[str, Any]) -> tuple[str, list[tuple[Any, None]]]:
    """Gives a part's text, with the name of its parameter or else of its entity type."""
    text, kind = part.get("text", ""), part.get("meta")
    if not isinstance(text, str):
        raise Refusal("the text must be a string, not {value}.", value=values.shown(text))
    label = part.get("parameterId") or part.get("alias") or (isinstance(kind, str) and kind.removeprefix("@"))
    return text, [(label, None)] if label and kind != "@sys.ignore" else []
