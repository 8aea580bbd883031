"""Defines the commands that list and change intents."""

import sys
from dataclasses import asdict
from typing import Annotated

from typer import Argument, Option

from commands.options import Commands, Json
from commands.printing import confirm, print_json, print_table, remark
from db.data import intents
from db.data.datasets import Dataset, display_names
from db.queries.counts import label_counts
from drawing.language import LANGUAGES
from gisnn.errors import InputError

app = Commands()
intent_app = Commands(help="List and change intents, their topics and their display names.", no_args_is_help=True)
app.add_typer(intent_app, name="intent")


@intent_app.command("list")
def list_intents(dataset: Dataset, json: Json = False) -> None:
    """List the intents, with the number of turns that have each as their label."""
    counts, known = label_counts(dataset), intents.all_intents(dataset)
    if json:
        of_topics = display_names(dataset)[1]
        print_json(
            asdict(one) | {"topic_display_names": of_topics.get(one.topic, {}), "labels": counts.get(one.id, 0)}
            for one in known
        )
        return
    columns: dict[str, list[object]] = {"intent": [one.name for one in known]}
    if any(one.topic != one.name for one in known):
        columns["topic"] = [one.topic for one in known]
    for language in LANGUAGES:
        if any(language in one.display_names for one in known):
            columns[f"display name ({language})"] = [one.display_names.get(language) for one in known]
    columns["labels"] = [counts.get(one.id, 0) for one in known]
    columns["key"] = [one.digit for one in known]
    columns["archived"] = ["yes" * one.archived for one in known]
    columns["description"] = [one.description for one in known]
    print_table(list(columns), zip(*columns.values(), strict=True))


@intent_app.command()
def add(dataset: Dataset, name: str, description: Annotated[str, Argument()] = "") -> None:
    """Add an intent."""
    intents.add(dataset, name, description)


@intent_app.command()
def describe(dataset: Dataset, name: str, description: str) -> None:
    """Set the description that annotators see."""
    intents.describe(dataset, name, description)


@intent_app.command()
def topic(dataset: Dataset, name: str, topic: str) -> None:
    """Put an intent into a topic. With "" it is again the part of the name before the first . or /."""
    intents.edit(dataset, name, {"topic": topic})


@intent_app.command()
def display(
    dataset: Dataset,
    name: str,
    display_name: str,
    language: Annotated[str | None, Option(help=f"{' or '.join(LANGUAGES)}. Without it, every language.")] = None,
    of_topic: Annotated[bool, Option("--topic", help="NAME is a topic.")] = False,
) -> None:
    """Set what the pages and the report call an intent or a topic. With "" they show its name again."""
    if language is not None and language not in LANGUAGES:
        raise InputError(f"There is no language {language!r}. Choose one of: {', '.join(LANGUAGES)}.")
    changes = dict.fromkeys([language] if language else LANGUAGES, display_name)
    if of_topic:
        intents.name_topic(dataset, name, changes)
    else:
        intents.edit(dataset, name, {"display_names": changes})


@intent_app.command()
def key(dataset: Dataset, name: str, digit: int) -> None:
    """Give an intent a digit key. The intent that had it gets this one's."""
    intents.set_digit(dataset, name, digit)


@intent_app.command()
def rename(dataset: Dataset, name: str, new_name: str) -> None:
    """Rename an intent. Files that use the old name still mean it."""
    intents.rename(dataset, name, new_name)


@intent_app.command()
def merge(
    dataset: Dataset,
    name: str,
    into: str,
    yes: Annotated[bool, Option("--yes", help="Do not ask. Outside a terminal it never does.")] = False,
) -> None:
    """Turn every label and prediction of NAME into one of INTO. This cannot be undone."""
    confirm(f"Merge {name!r} into {into!r}? This cannot be undone.", given=yes or not sys.stdin.isatty())
    remark(f"Labels moved: {intents.merge(dataset, name, into):,}.")


@intent_app.command()
def archive(
    dataset: Dataset, name: str, restore: Annotated[bool, Option("--restore", help="Bring it back.")] = False
) -> None:
    """Stop offering and suggesting an intent. Its labels stay."""
    intents.archive(dataset, name, not restore)
