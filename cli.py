"""Runs the command line. Each module of `commands` adds its own commands."""

import gc
import os
import sys

import typer

from gisnn.errors import InputError

MODULES = {
    "serve": ["app", "work", "stand-by"],
    "data.importing": ["import", "imports", "fetch"],
    "data.datasets": ["export", "datasets"],
    "models.training": ["train", "jobs"],
    "models.evaluation": ["evaluate"],
    "models.runs": ["model"],
    "models.checking": ["check"],
    "models.cases": ["case"],
    "data.names": ["lexicons", "slot"],
    "models.predictions": ["predict"],
    "models.explain": ["explain"],
    "models.errors": ["errors", "suspects", "report"],
    "models.fixes": ["fixes"],
    "data.intents": ["intent"],
    "data.labels": ["label", "mend", "history", "agreement", "annotator", "labelling", "curve"],
    "data.bulk": ["bulk"],
    "data.discover": ["discover"],
    "models.reproduce": ["reproduce"],
    "backups": ["backup", "restore", "copy"],
    "accounts": ["user"],
}
"""These are the modules of `commands`, each with the commands that it adds."""


def application(command: str | None = None) -> typer.Typer:
    """Gives the command line with only that command's module, which starts sooner. Any other word gets them all."""
    app = typer.Typer(
        help="A workbench for a multi-turn intent classifier. With no command, it starts the app.",
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    for module in [module for module, names in MODULES.items() if command in names] or MODULES:
        # `import_module` would bypass `gisnn.launcher`, which gives the app's packages their installed names.
        app.add_typer(__import__(f"commands.{module}", fromlist=["app"]).app)
    return app


def __getattr__(name: str) -> typer.Typer:
    """Builds `cli.app`, which is the whole command line, only for those who ask for it."""
    if name != "app":
        raise AttributeError(name)
    return application()


def main() -> None:
    arguments = sys.argv[1:]
    if not arguments or (arguments[0].startswith("-") and arguments[0] != "--help"):
        arguments.insert(0, "app")
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    try:
        application(arguments[0])(arguments, prog_name="gisnn")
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
