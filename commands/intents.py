"""The commands that list and change intents."""

from dataclasses import asdict
from typing import Annotated

from typer import Argument, Option, Typer

from commands.options import DatasetName, Db, Json, open_dataset
from commands.printing import print_json, print_table, remark
from db import intents, tallies

app = Typer()
intent_app = Typer(help="List, add, describe, rename, merge and archive intents.", no_args_is_help=True)
app.add_typer(intent_app, name="intent")


@intent_app.command("list")
def list_intents(json: Json = False, db: Db = None, dataset: DatasetName = "default") -> None:
    """List the intents, with the number of turns that have each as their label."""
    opened = open_dataset(db, dataset)
    counts, known = tallies.label_counts(opened), intents.all_intents(opened)
    if json:
        print_json(asdict(one) | {"labels": counts.get(one.id, 0)} for one in known)
        return
    rows = [(one.name, counts.get(one.id, 0), one.digit, "yes" * one.archived, one.description) for one in known]
    print_table(["intent", "labels", "key", "archived", "description"], rows)


@intent_app.command()
def add(
    name: str, description: Annotated[str, Argument()] = "", db: Db = None, dataset: DatasetName = "default"
) -> None:
    """Add an intent."""
    intents.add(open_dataset(db, dataset), name, description)


@intent_app.command()
def describe(name: str, description: str, db: Db = None, dataset: DatasetName = "default") -> None:
    """Set the description that annotators see."""
    intents.describe(open_dataset(db, dataset), name, description)


@intent_app.command()
def key(name: str, digit: int, db: Db = None, dataset: DatasetName = "default") -> None:
    """Give an intent a digit key. The intent that had it gets this one's."""
    intents.set_digit(open_dataset(db, dataset), name, digit)


@intent_app.command()
def rename(name: str, new_name: str, db: Db = None, dataset: DatasetName = "default") -> None:
    """Rename an intent. Files that use the old name still mean it."""
    intents.rename(open_dataset(db, dataset), name, new_name)


@intent_app.command()
def merge(name: str, into: str, db: Db = None, dataset: DatasetName = "default") -> None:
    """Turn every label and prediction of NAME into one of INTO. This cannot be undone."""
    remark(f"Labels moved: {intents.merge(open_dataset(db, dataset), name, into):,}.")


@intent_app.command()
def archive(
    name: str,
    restore: Annotated[bool, Option("--restore", help="Bring it back.")] = False,
    db: Db = None,
    dataset: DatasetName = "default",
) -> None:
    """Stop offering and suggesting an intent. Its labels stay."""
    intents.archive(open_dataset(db, dataset), name, not restore)
