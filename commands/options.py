"""Defines the options that many commands take, and opens the workspace that they name."""

from collections.abc import Callable
from dataclasses import fields
from functools import update_wrapper
from inspect import Parameter, Signature, signature
from typing import Annotated, Any

from typer import Option, Typer

from db.data.datasets import Dataset, dataset_named
from db.data.dialogues import dialogue_named
from db.workspace.store import Store
from gisnn.dialogue import Turn
from gisnn.errors import InputError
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
SystemTurns = Annotated[list[int] | None, Option("--system", metavar="N", help="Turn N, from 0, is the system's.")]
Yes = Annotated[bool, Option("--yes", help="Do not ask first.")]

_READ_HELP = {
    "format": f"Guessed by default. One of: {', '.join(READ_FORMATS)}.",
    "encoding": "Guessed by default, among UTF-8, UTF-16 and GBK.",
    "audio_column": "The column with the path of each turn's clip.",
    "nbest_column": "The column of the recogniser's alternatives, or several, separated by commas.",
    "wide_columns": "The turn columns of a wide table, oldest first, separated by commas.",
    "user_speakers": "The speakers who are the user, separated by commas.",
    "date_order": "dmy or mdy, for dates such as 01/02/2024.",
    "sheet": "The sheet of a workbook.",
    "header_row": "Counted from 1. With 0 there is none, and columns are named 1, 2, 3.",
    "delimiter": "One character, or 'tab'.",
    "literal_quotes": "Quotation marks are part of the text.",
    "null_labels": "Further labels that mean no label, separated by commas.",
    "literal_labels": "Every label is an intent's name, even NULL, -1 or a#b.",
    "member": "The one file to read in a zip archive.",
    "fill_down": "A row without a dialogue id continues the dialogue above it.",
}


def open_dataset(db: str | None, name: str) -> Dataset:
    return dataset_named(open_store(db), name)


def turn_id_of(dataset: Dataset, dialogue: str, turn: int) -> int:
    turn_ids = dialogue_named(dataset, dialogue).turn_ids
    if not 0 <= turn < len(turn_ids):
        raise InputError(f"The dialogue {dialogue!r} has turns 0 to {len(turn_ids) - 1}, not {turn}.")
    return turn_ids[turn]


def typed_dialogue(turns: list[str], system: list[int] | None) -> list[Turn]:
    """Gives the dialogue that a command's TURN arguments and its --system options spell."""
    if not set(system or []) <= set(range(len(turns) - 1)):
        raise InputError("--system must name a turn before the last, counted from 0.")
    return [Turn(text, "system" if at in (system or []) else "user") for at, text in enumerate(turns)]


class Commands(Typer):
    """A Commands is a Typer that opens the workspace for its commands.

    A command whose first parameter is a `Store` or a `Dataset` is passed the one that --db and --dataset name.
    """

    def command(self, *arguments: Any, **settings: Any) -> Callable[[Any], Any]:
        register = super().command(*arguments, **settings)
        return lambda command: register(_opening(command))


def reads_files(command: Callable[..., None]) -> Callable[..., None]:
    """Turns a command's `options: ReadOptions` into one option for each field."""
    added = []
    for field in fields(ReadOptions):
        option = Option(f"--{field.name.replace('_', '-')}", help=_READ_HELP.get(field.name, "A column's name."))
        annotation = Annotated[field.type, option]  # type: ignore[name-defined]
        added.append(Parameter(field.name, Parameter.KEYWORD_ONLY, default=field.default, annotation=annotation))

    def with_options(**given: Any) -> None:
        options = ReadOptions(**{parameter.name: given.pop(parameter.name) for parameter in added})
        command(options=options, **given)

    return _in_place_of(command, "options", with_options, added)


def _opening(command: Callable[..., None]) -> Callable[..., None]:
    first = next(iter(signature(command).parameters.values()))
    if first.annotation not in (Store, Dataset):
        return command

    def opened(db: Db = None, dataset: DatasetName = "default", **given: Any) -> None:
        command(**{first.name: open_store(db) if first.annotation is Store else open_dataset(db, dataset)}, **given)

    return _in_place_of(command, first.name, opened, list(signature(opened).parameters.values())[:2])


def _in_place_of(
    command: Callable[..., None], name: str, wrapper: Callable[..., None], added: list[Parameter]
) -> Callable[..., None]:
    """Makes `wrapper` look to Typer like `command`, with the `added` parameters in place of the one of that name."""
    own = [parameter for parameter in signature(command).parameters.values() if parameter.name != name]
    parameters = sorted([*own, *added], key=lambda parameter: parameter.kind)
    update_wrapper(wrapper, command)
    wrapper.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
    wrapper.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return wrapper
