"""Passes samples between a workspace and pandas. The app's modules are loaded on the first call."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from gisnn.launcher import app_module

if TYPE_CHECKING:
    from pandas import DataFrame


def samples(dataset: str = "default", *, db: str | Path | None = None, run: int | None = None) -> "DataFrame":
    """Gives a row for each sample, with its label and the predictions of `run`, by default the active one.

    `db` is the workspace, as `--db` names it. Without a run, the columns of predictions are empty.
    """
    return app_module("workflows.data.frames").samples_frame(db, dataset, run)


def import_frame(frame: "DataFrame", dataset: str = "default", *, db: str | Path | None = None, **options: Any) -> Any:
    """Imports a frame as `gisnn import` does a table, and gives the counts of what changed.

    The options are the command's, such as `text_column`, `split`, `skip_bad`, `treat_as` and `dry_run`. What the
    command would remark on becomes a warning. A frame from `samples` brings its edited labels to the same turns.
    """
    return app_module("workflows.data.frames").import_frame(db, dataset, frame, **options)
