"""Says where the workspace is, and who is using it."""

import getpass
import os
from pathlib import Path
from threading import Condition

from cachetools import cached
from platformdirs import user_data_path

from db.backends import backend_at
from db.workspace.accounts import plain_name, sign_out
from db.workspace.store import Store
from gisnn.errors import InputError


def open_store(location: str | Path | None = None) -> Store:
    """Opens a workspace: by default the one that GISNN_DB names, or else the one in the user's data folder."""
    return Store(_location(location))


def existing_store(location: str | Path | None = None) -> Store:
    """Opens a workspace as `open_store` does, but never makes a file for one."""
    place = str(_location(location))
    path = backend_at(place).path if "://" in place else Path(place).expanduser()
    if path and not path.exists():
        raise InputError("There is no workspace at {path}. Name one with --db.", path=path)
    return Store(place)


def _location(given: str | Path | None) -> str | Path:
    return given or os.environ.get("GISNN_DB") or user_data_path("gisnn", False) / "workspace.db"


@cached({}, condition=Condition())
def served_store() -> Store:
    """Opens the app's workspace. Nobody is served before a new one has its sample dataset and a training has begun."""
    from workflows.data.transfer import add_sample_if_empty  # Most commands would import it for nothing.

    add_sample_if_empty(store := open_store())
    return store


def dataset_setting() -> str | None:
    """Names the dataset that the app was started on."""
    return os.environ.get("GISNN_DATASET") or None


def default_annotator() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user often has no name
        return "annotator"
