"""Labelling from the command line."""

from typing import Annotated

from typer import Option, Typer

from commands.options import DatasetName, Db, open_dataset
from commands.printing import remark
from db import labels
from db.datasets import intent_names
from db.dialogues import dialogue_named
from gisnn.errors import InputError
from workflows.workspace import default_annotator

app = Typer()


@app.command()
def label(
    dialogue: str,
    turn: int,
    intent: str,
    annotator: Annotated[str | None, Option(metavar="NAME", help="Default: your user name.")] = None,
    db: Db = None,
    dataset: DatasetName = "default",
) -> None:
    """Record a label. Turns count from 0."""
    opened = open_dataset(db, dataset)
    turn_ids, known = dialogue_named(opened, dialogue).turn_ids, intent_names(opened).values()
    if not 0 <= turn < len(turn_ids):
        raise InputError(f"The dialogue {dialogue!r} has turns 0 to {len(turn_ids) - 1}, not {turn}.")
    labels.record(opened, turn_ids[turn], intent, annotator=annotator or default_annotator())
    if intent.strip() not in known:
        remark(f"{intent.strip()!r} is a new intent.")
