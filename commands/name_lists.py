"""Defines the command that shows and changes a dataset's name lists."""

from typing import Annotated

from typer import Option

from commands.options import Commands
from commands.printing import print_table
from db.data.datasets import Dataset
from db.data.lexicons import lexicon_sizes, save_lexicons
from gisnn.errors import InputError

app = Commands()


@app.command()
def lexicons(
    dataset: Dataset,
    remove: Annotated[str | None, Option(metavar="TITLE", help="Leave this list out of later trainings.")] = None,
) -> None:
    """List the dataset's name lists."""
    if remove:
        if remove not in lexicon_sizes(dataset):
            raise InputError(f"The dataset {dataset.name!r} has no name list {remove!r}.")
        save_lexicons(dataset, {remove: []})
    print_table(["title", "names"], lexicon_sizes(dataset).items())
