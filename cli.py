"""Runs the command line. Each module of `commands` adds its own commands."""

import gc
import os
import sys

import typer

from commands import accounts, backups, serve
from commands.data import datasets, importing, intents, labels, names
from commands.models import cases, checking, errors, evaluation, explain, predictions, reproduce, runs, training
from gisnn.errors import InputError

app = typer.Typer(
    help="A workbench for a multi-turn intent classifier. With no command, it starts the app.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for module in (
    serve,
    importing,
    datasets,
    training,
    evaluation,
    runs,
    checking,
    cases,
    names,
    predictions,
    explain,
    errors,
    intents,
    labels,
    reproduce,
    backups,
    accounts,
):
    app.add_typer(module.app)


def main() -> None:
    arguments = sys.argv[1:]
    if not arguments or (arguments[0].startswith("-") and arguments[0] != "--help"):
        arguments.insert(0, "app")
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    try:
        app(arguments, prog_name="gisnn")
    except InputError as error:
        sys.exit(str(error))
    except OSError as error:
        sys.exit(f"{os.fsdecode(error.filename)}: {error.strerror}." if error.filename else str(error))


def start() -> None:
    """Starts the process. Most of a short command is imports, and the garbage collector slows those by a fifth."""
    gc.set_threshold(100_000, 20, 20)
    try:
        main()
    finally:
        gc.freeze()  # Otherwise Python walks every object once more as it exits.


if __name__ == "__main__":
    start()
