"""Options that many commands take."""

import inspect
from collections.abc import Callable
from dataclasses import fields
from functools import wraps
from typing import Annotated, Any

from typer import Option

from db.data.datasets import Dataset, dataset_named
from db.models.runs import Run, chosen_run
from gisnn.formats import READ_FORMATS, ReadOptions
from workflows.workspace import open_store

Db = Annotated[
    str | None,
    Option("--db", metavar="PATH_OR_URL", help="The workspace. Default: GISNN_DB, or one in your data folder."),
]
DatasetName = Annotated[str, Option("--dataset", metavar="NAME", help="The dataset within the workspace.")]
RunId = Annotated[int | None, Option("--run", metavar="ID", help="Default: the active run.")]
Device = Annotated[str | None, Option(help="cpu, cuda or cuda:N. Default: GISNN_DEVICE, or the GPU if there is one.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace a file of that name.")]
Yes = Annotated[bool, Option("--yes", help="Do not ask first.")]

_READ_HELP = {
    "format": f"Guessed by default. One of: {', '.join(READ_FORMATS)}.",
    "encoding": "Guessed by default, among UTF-8, UTF-16 and GBK.",
    "wide_columns": "The turn columns of a wide table, oldest first, separated by commas.",
    "user_speakers": "The speakers who are the user, separated by commas.",
    "date_order": "dmy or mdy, for dates such as 01/02/2024.",
    "sheet": "The sheet of a workbook.",
    "header_row": "Counted from 1. With 0 there is none, and columns are named 1, 2, 3.",
    "delimiter": "One character, or 'tab'.",
    "literal_quotes": "Quotation marks are part of the text.",
    "fill_down": "A row without a dialogue id continues the dialogue above it.",
}


def open_dataset(db: str | None, name: str) -> Dataset:
    return dataset_named(open_store(db), name)


def open_run(db: str | None, name: str, run_id: int | None) -> tuple[Dataset, Run]:
    dataset = open_dataset(db, name)
    return dataset, chosen_run(dataset, run_id)


def reads_files(command: Callable[..., None]) -> Callable[..., None]:
    """Turns a command's `options: ReadOptions` into one option for each field."""
    added = [
        inspect.Parameter(
            field.name,
            inspect.Parameter.KEYWORD_ONLY,
            default=field.default,
            annotation=Annotated[
                field.type,
                Option(f"--{field.name.replace('_', '-')}", help=_READ_HELP.get(field.name, "A column's name.")),
            ],
        )
        for field in fields(ReadOptions)
    ]

    @wraps(command)
    def with_options(**given: Any) -> None:
        options = ReadOptions(**{parameter.name: given.pop(parameter.name) for parameter in added})
        command(options=options, **given)

    own = [parameter for name, parameter in inspect.signature(command).parameters.items() if name != "options"]
    with_options.__signature__ = inspect.Signature([*own, *added])  # type: ignore[attr-defined]
    with_options.__annotations__ = {parameter.name: parameter.annotation for parameter in [*own, *added]}
    return with_options
