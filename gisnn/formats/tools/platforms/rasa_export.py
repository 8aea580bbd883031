"""Writes Rasa's NLU examples and test stories, in YAML that Rasa reads as it is meant."""

import re
from itertools import takewhile
from typing import Any, NamedTuple

from gisnn.dialogue import Dialogue, Turn
from gisnn.formats import values
from gisnn.formats.json_records import to_json
from gisnn.formats.spans import span_records
from gisnn.formats.tools.platforms.rasa import DIALOGUE, ENTITY, LITERAL, OUR_SPANS, REAL_NAMES, UNKNOWN, unmarked
from gisnn.formats.tools.spans import has_spans
from gisnn.formats.writing import Written, count_turns, with_ids
from gisnn.messages import Message
from gisnn.spans import Span

_PLAIN_NAME = re.compile(r"[\w.-]+")
_ESCAPED_BRACKETS = {ord(bracket): f"\\u{ord(bracket):04x}" for bracket in "[]{}"}  # which would end a mark


class _Block(str):
    """A _Block is a string to be written in the literal style, after a `|`."""


class _Example(NamedTuple):
    text: str  # with its marks
    kept: str | None  # what goes under `OUR_SPANS`


def write_nlu(dialogues: list[Dialogue]) -> Written:
    """Writes an example for each labelled sample, with its id and history in `metadata`, which Rasa ignores."""
    names, slotted = _names_for_rasa(dialogues), has_spans(dialogues)
    by_intent: dict[str, list[dict[str, Any]]] = {}
    unheld: list[str | None] = []
    for dialogue in dialogues:
        said = [t.text if t.speaker == "user" else {"speaker": "system", "text": t.text} for t in dialogue.turns]
        for index, turn in enumerate(dialogue.turns):
            if turn.is_sample and turn.intent:
                own = {DIALOGUE: dialogue.id, "history": said[:index], "split": dialogue.split}
                text, kept = _example(turn, literal=(literal := _needs_literal(turn.text)), slotted=slotted)
                metadata = _filled(**own, **{LITERAL: literal, OUR_SPANS: kept})
                by_intent.setdefault(turn.intent, []).append(_filled(text=text, metadata=metadata))
                unheld.append(kept)
    blocks = []
    for intent, examples in by_intent.items():
        fit_lines = all("metadata" not in example and example["text"].isprintable() for example in examples)
        lines = _Block("".join(f"- {example['text']}\n" for example in examples))
        metadata = _filled(**{REAL_NAMES: _real_names(names, [intent])})
        blocks.append(
            _filled(intent=names.get(intent, intent), metadata=metadata, examples=lines if fit_lines else examples)
        )
    left_out = count_turns(dialogues, "Samples without a label", lambda turn: turn.is_sample and not turn.intent)
    left_out += count_turns(dialogues, "Labels of turns that are not samples", lambda t: t.intent and not t.is_sample)
    ends = [Dialogue(list(takewhile(lambda t: not (t.is_sample and t.intent), one.turns[::-1]))) for one in dialogues]
    left_out += count_turns(ends, "Other turns after a dialogue's last label", lambda turn: not turn.is_sample)
    left_out += count_turns(dialogues, "Spans of turns that are not labelled samples", _has_unwritten_spans)
    return Written(_dump({"version": "3.1", "nlu": blocks}), left_out + _unseen(unheld) + _never_held(dialogues, names))


def write_stories(dialogues: list[Dialogue]) -> Written:
    names, slotted = _names_for_rasa(dialogues), has_spans(dialogues)
    stories, unheld = [], []
    for name, dialogue in with_ids(dialogues):
        turns = dialogue.turns
        history_only = [index for index, turn in enumerate(turns) if not turn.target]
        literal = any(_needs_literal(turn.text) for turn in turns)
        examples = {
            at: _example(t, literal=literal, slotted=slotted) for at, t in enumerate(turns) if t.speaker == "user"
        }
        ours = {LITERAL: literal, OUR_SPANS: {str(at): one.kept for at, one in examples.items() if one.kept}}
        unheld += [one.kept for one in examples.values()]
        real_names = _real_names(names, [turn.intent for turn in turns])
        metadata = _filled(split=dialogue.split, history_only=history_only, **ours, **{REAL_NAMES: real_names})
        steps = [
            _filled(user=examples[at].text, intent=names.get(t.intent, t.intent)) if at in examples else {"bot": t.text}
            for at, t in enumerate(turns)
        ]
        stories.append(_filled(story=name, metadata=metadata, steps=steps))
    left_out = count_turns(dialogues, "Labels of system turns", lambda t: t.intent and t.speaker == "system")
    left_out += count_turns(dialogues, "Spans of system turns", lambda t: t.spans and t.speaker == "system")
    return Written(
        _dump({"version": "3.1", "stories": stories}), left_out + _unseen(unheld) + _never_held(dialogues, names)
    )


def _example(turn: Turn, *, literal: bool, slotted: bool) -> _Example:
    """Marks a turn's spans in its text, if Rasa and we would both read them back as they are."""
    if not turn.spans:
        return _Example(turn.text, UNKNOWN if slotted and turn.spans is None else None)
    text, position = "", 0
    for span in turn.spans:
        text += f"{turn.text[position : span.start]}[{turn.text[span.start : span.end]}]{_mark(span)}"
        position = span.end
    text += turn.text[position:]
    if not literal and not {"[", "]"} & set(turn.text):
        plain, entities = unmarked(text)
        if plain == turn.text and [one[:2] for one in entities] == [(span.start, span.end) for span in turn.spans]:
            return _Example(text, None)
    return _Example(turn.text, to_json(span_records(turn.spans)))


def _mark(span: Span) -> str:
    if not span.value and _PLAIN_NAME.fullmatch(span.label):
        return f"({span.label})"
    inside = to_json(_filled(entity=span.label, value=span.value))[1:-1]
    return "{" + inside.translate(_ESCAPED_BRACKETS) + "}"


def _has_unwritten_spans(turn: Turn) -> bool:
    return bool(turn.spans) and not (turn.is_sample and turn.intent)


def _unseen(kept: list[str | None]) -> list[str]:
    """Names what only `metadata` holds of the spans, which Rasa itself does not read."""
    unknown = kept.count(UNKNOWN)
    unmarkable = len(kept) - kept.count(None) - unknown
    said = [
        Message("Turns that are not annotated, which Rasa itself takes to have no entities: {count:,}.", count=unknown),
        Message(
            "Turns whose spans Rasa's marks cannot hold, so only an import reads them: {count:,}.", count=unmarkable
        ),
    ]
    return [sentence for sentence in said if sentence.values["count"]]


def _needs_literal(text: str) -> bool:
    return text != text.strip() or bool(ENTITY.search(text))


def _names_for_rasa(dialogues: list[Dialogue]) -> dict[Any, str]:
    """Gives an unused name for each intent with a `/`, which Rasa reserves for choosing a response."""
    taken = {turn.intent for dialogue in dialogues for turn in dialogue.turns if turn.intent}
    names = {}
    for intent in sorted(intent for intent in taken if "/" in intent):
        name = intent.replace("/", ".")
        while name in taken:
            name += "_"
        names[intent] = name
        taken.add(name)
    return names


def _real_names(names: dict[Any, str], intents: list[Any]) -> dict[str, str]:
    return {names[intent]: intent for intent in intents if intent in names}


def _dump(document: dict[str, Any]) -> bytes:
    import yaml  # here, since most commands write no YAML

    class Dumper(yaml.CSafeDumper):
        def ignore_aliases(self, data: Any) -> bool:
            return True

    def represent(dumper: Any, text: str) -> Any:
        # PyYAML quotes only what YAML 1.1 would misread. Rasa reads 1.2, in which 09 and 1e3 are numbers, and it
        # replaces a bare ${x} with an environment variable.
        is_plain = text[:1].isalpha() and "$" not in text
        style = "|" if isinstance(text, _Block) else None if is_plain else '"'
        return dumper.represent_scalar("tag:yaml.org,2002:str", str(text), style)

    Dumper.add_representer(str, represent)
    Dumper.add_representer(_Block, represent)
    text = yaml.dump(document, Dumper=Dumper, allow_unicode=True, sort_keys=False, width=2**30)
    if text.isascii() and "\\u" in text.lower():  # in a file that is all ASCII, Rasa decodes even a text's own \u
        text = "# Encoding: UTF-8 \N{CHECK MARK}\n" + text
    return text.encode()


def _filled(**items: Any) -> dict[str, Any]:
    return {key: value for key, value in items.items() if value}


def _never_held(dialogues: list[Dialogue], names: dict[Any, str]) -> list[str]:
    left_out = count_turns(dialogues, "The annotators of turns", lambda turn: turn.labels)
    left_out += count_turns(
        dialogues, "The brackets in texts that Rasa itself will read as entities", lambda t: ENTITY.search(t.text)
    )
    if names:
        renamed = values.listed(names)
        left_out.append(
            Message("The / in {intents}, at which Rasa would cut them. A dot stands for it.", intents=renamed)
        )
    keys = {key for one in dialogues for meta in (one.meta, *(turn.meta for turn in one.turns)) for key in meta}
    return left_out + ([Message("Metadata: {keys}.", keys=values.listed(sorted(keys)))] if keys else [])
