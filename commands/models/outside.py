"""Defines the commands that make a run of a model that was not trained here, and look after it."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from commands.options import Commands
from commands.printing import remark, showing_progress
from db.data.datasets import Dataset
from gisnn.errors import InputError
from gisnn.outside.files import read_predictions
from gisnn.outside.opening import function_origin
from gisnn.outside.origin import Access
from workflows.outside.calling import add_model
from workflows.outside.files import add_predictions
from workflows.outside.remarks import all_remarks, origin_sentence

app = Commands()


@app.command()
def add(
    dataset: Dataset,
    name: Annotated[str, Argument(help="What to call the run.")],
    predictions: Annotated[Path | None, Option(metavar="FILE", help="A table or JSON Lines of its answers.")] = None,
    python: Annotated[str | None, Option(metavar="MODULE:NAME", help="A function or a scikit-learn pipeline.")] = None,
    history: int | None = None,
    activate: bool = False,
) -> None:
    """Add a model that was not trained here as a run."""
    if predictions:
        run = add_predictions(
            dataset, name, read_predictions(predictions.read_bytes(), str(predictions)), activate=activate
        ).run
    elif python:
        access = Access(folder=str(Path.cwd()))
        with showing_progress() as progress:
            run = add_model(
                dataset,
                name,
                function_origin(python, access, None, history),
                access,
                activate=activate,
                progress=progress,
            )
    else:
        raise InputError("Give --predictions or --python.")
    print(f"Run {run.id}: {run.title}. {origin_sentence(run)}")
    for sentence in all_remarks(dataset, run):
        remark(sentence)
