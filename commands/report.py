"""The report."""

import os
from pathlib import Path
from typing import Annotated

from typer import Option, Typer

from commands.options import DatasetName, Db, RunId, open_run
from commands.printing import write_file
from db.runs import chosen_run
from gisnn.errors import InputError

app = Typer()


@app.command()
def report(
    file: Path,
    language: Annotated[str | None, Option(help="en or zh. Default: the system's.")] = None,
    against: Annotated[int | None, Option(metavar="ID", help="The run to compare with. Default: the previous.")] = None,
    run: RunId = None,
    db: Db = None,
    dataset: DatasetName = "default",
) -> None:
    """Write one offline HTML page: scores, error kinds, what changed since the previous run, and the stories."""
    from drawing.language import LANGUAGES, for_locale
    from workflows import report as reporting
    from workflows.scenes import Stage

    spoken = for_locale(language or os.environ.get("LC_ALL") or os.environ.get("LANG"))
    if language and not language.lower().startswith(spoken):
        raise InputError(f"There is no language {language!r}. Choose from: {', '.join(LANGUAGES)}.")
    opened, chosen = open_run(db, dataset, run)
    other = None if against is None else chosen_run(opened, against)
    write_file(file, reporting.report(Stage(opened, chosen), spoken, against=other), opened.store)
