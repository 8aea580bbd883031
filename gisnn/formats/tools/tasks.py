"""Holds what Label Studio and Argilla share: a task has data, and people's answers to one or more questions."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from gisnn.dialogue import Label
from gisnn.formats.source import Record, Source
from gisnn.formats.spans import SPANS
from gisnn.formats.tables import flat
from gisnn.formats.tables.columns import guess_column, plain_name, purpose_of
from gisnn.formats.tools.annotators import ANNOTATIONS
from gisnn.formats.tools.shapes import attempted
from gisnn.formats.tools.spans import Marked
from gisnn.formats.values import Refusal, label_records, listed


class TextTask(NamedTuple):
    """A TextTask is a task of one turn, with its answers settled."""

    id: Any
    data: dict[str, Any]
    intent: str | None
    labels: Sequence[Label]
    marked: Marked | None


def choose_question(source: Source, answered: Iterable[str]) -> str | None:
    """Gives the question whose answer is the intent, where the project has several."""
    names = source.reading.columns = list(dict.fromkeys(answered))
    if (wanted := source.options.intent_column) is not None:
        return next((name for name in names if plain_name(name) == plain_name(wanted)), None)
    if len(names) < 2:
        return names[0] if names else None
    every = listed(names)
    if not (name := guess_column(source, names, "intent")):
        raise source.error("the intent could be the answer to any of {all}. Choose with {--intent-column}.", all=every)
    source.note(
        "Of the questions {all}, only {name!r} is read. Give {--intent-column} for another.", all=every, name=name
    )
    return name


def read_texts(source: Source, tasks: list[Record], question: str | None) -> None:
    """Reads TextTasks like the rows of a table, so that keys in their data can join them into dialogues."""

    def flattened(task: TextTask) -> dict[str, Any]:
        record = {"id": task.id} | {flat.TURN_PREFIX + k if k == question else k: v for k, v in task.data.items()}
        record = task.marked.within(record) if task.marked else record
        return record | {question: task.intent, ANNOTATIONS: label_records(task.labels)} if question else record

    records = attempted(tasks, flattened)
    columns = [key for key in flat.keys_of(source, records) if key not in (ANNOTATIONS, SPANS)]
    known = {"intent": question} if question else {}
    if len(unnamed := [key for key in columns if key not in ("id", question)]) == 1:
        known["text"] = unnamed[0]
    source.implies_none = True
    flat.read(source, records, columns, **known)


def dialogue_key(data: dict[str, Any]) -> str | None:
    """Gives the key under which a task's data lists the turns of a dialogue."""
    lists = (key for key, value in data.items() if value and isinstance(value, list) and key != SPANS)
    is_text = any(purpose_of(key) == "text" and isinstance(value, str) for key, value in data.items())
    return None if is_text else next((key for key in lists if isinstance(data[key][0], dict)), None)


def pop_messages(data: dict[str, Any]) -> list[Any]:
    """Takes the list of turns out of a task's data."""
    if (key := dialogue_key(data)) is None:
        raise Refusal("the task's data has no list of turns. Its keys are {keys}.", keys=listed(data))
    return data.pop(key)
