"""Wording that keeps its template and its values, so that a page can show it in the reader's language."""

import json
from collections.abc import Iterable
from functools import reduce
from typing import Any, Self

_NAMED = 40


class Message(str):
    """A Message is English text that was made by filling in a template, as `str.format` does.

    The template is a literal, and is looked up in the catalogs. A value is never looked up, so users' text is safe
    there. A value that is itself a Message is translated too. Joining or formatting Messages as plain strings loses
    their templates, so use `sentences`, `lines` or another Message instead.
    """

    template: str
    values: dict[str, Any]

    def __new__(cls, template: str, /, **values: Any) -> Self:
        message = super().__new__(cls, template.format(**values))
        message.template, message.values = template, values
        return message

    def __getnewargs_ex__(self) -> tuple[tuple[str], dict[str, Any]]:
        return (self.template,), self.values


def sentences(parts: Iterable[str]) -> str:
    """Joins sentences into a paragraph. English puts a space between them, and Chinese does not."""
    first, *others = list(parts) or [""]
    return reduce(lambda text, more: Message("{sentence} {next}", sentence=text, next=more), others, first)


def lines(parts: Iterable[str]) -> Message:
    """Puts each part on a line of its own."""
    values = {f"line{number}": part for number, part in enumerate(parts)}
    template = "\n".join(f"{{{name}}}" for name in values)
    return Message(template, **values)


def shortened(text: str) -> str:
    """Gives as much of an utterance as a message can name it by."""
    return text if len(text) <= _NAMED else f"{text[:_NAMED]}…"


def to_json(text: str) -> str:
    """Writes a Message, or plain text, for `from_json`. A value that JSON cannot hold is written as its text."""

    def encoded(value: Any) -> Any:
        if isinstance(value, Message):
            return {"template": value.template, "values": {name: encoded(one) for name, one in value.values.items()}}
        return value

    return json.dumps(encoded(text), default=lambda value: value.item() if hasattr(value, "item") else str(value))


def from_json(stored: str) -> str:
    """Reads what `to_json` wrote."""

    def decoded(fields: dict[str, Any]) -> Any:
        return Message(fields["template"], **fields["values"]) if fields.keys() == {"template", "values"} else fields

    return json.loads(stored, object_hook=decoded)
