"""Workspaces that are built once in a run of the tests, and copied for each test that needs one."""

import os
import sqlite3
from contextlib import closing

from filelock import FileLock

from db.backends import SQLite
from db.data.datasets import dataset_named
from db.workspace.accounts import all_accounts
from db.workspace.restoring import copy_workspace
from db.workspace.store import Store


def template(tmp_path_factory, name, fill):
    """Gives the file of a workspace that `fill` has filled. The first of pytest's workers to ask builds it for all."""
    own = tmp_path_factory.getbasetemp()
    path = (own.parent if "PYTEST_XDIST_WORKER" in os.environ else own) / f"template-{name}.db"
    with FileLock(path.with_suffix(".lock")):
        if not path.exists():
            with closing(Store(tmp_path_factory.mktemp(name) / "unfinished.db")) as store:
                fill(store)
                copy_file(store.backend.path, path)
    return path


def copy_file(source, target):
    """Copies a SQLite database page by page. Either may be open meanwhile."""
    with closing(sqlite3.connect(source)) as reading, closing(sqlite3.connect(target)) as writing:
        reading.backup(writing)


def filled(store, template, name):
    """Puts the template's contents into the store, which keeps its accounts, and gives the dataset of that name."""
    if isinstance(store.backend, SQLite) and not all_accounts(store):
        copy_file(template, store.backend.path)
    else:
        with closing(Store(template)) as source:
            copy_workspace(source, store)
    return dataset_named(store, name)
