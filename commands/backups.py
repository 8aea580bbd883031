"""Defines the commands that back a workspace up, restore it, and copy it to another database."""

from contextlib import closing
from pathlib import Path
from typing import Annotated

from typer import Argument

from commands.models.serving import remark_unanswered
from commands.options import Commands, Overwrite, Yes
from commands.printing import confirm, remark, require_free, require_other_file
from db.data.datasets import all_datasets
from db.workspace import migrating, restoring
from db.workspace.accounts import all_accounts
from db.workspace.store import Store
from gisnn.errors import InputError

app = Commands()


@app.command()
def backup(
    store: Store,
    file: Annotated[Path | None, Argument(help="Default: a new file in the workspace's folder of backups.")] = None,
    overwrite: Overwrite = False,
) -> None:
    """Write the whole workspace as one SQLite file, and print its path. People can go on working."""
    _require_filled(store)
    file = file or migrating.backup_path(store.backend, "backup")
    require_other_file(file, store)
    require_free(file, overwrite=overwrite)
    print(migrating.back_up(store.backend, file))


@app.command()
def restore(store: Store, file: Path, yes: Yes = False) -> None:
    """Replace every dataset of the workspace with a backup's. What it held is backed up first."""
    require_other_file(file, store)
    if all_datasets(store):
        confirm(f"Replace every dataset in {store.backend.title} with those of {file}?", given=yes)
    had_accounts = bool(all_accounts(store))
    if kept := restoring.restore(store, file):
        remark(f"What the workspace held before is in {kept}.")
    if not had_accounts and (restored := all_accounts(store)):
        names = ", ".join(f"{one.name!r} ({one.role})" for one in restored)
        remark(
            f"The backup's accounts came with it, with the passwords that they had then: {names}. "
            "Remove any that should no longer sign in with `gisnn user remove NAME`."
        )
    print(f"Restored: {_names(store)}.")
    remark_unanswered(store)


@app.command()
def copy(
    store: Store, target: Annotated[str, Argument(metavar="PATH_OR_URL", help="Such as postgresql://USER@HOST/NAME.")]
) -> None:
    """Copy the whole workspace into an empty one, such as a new PostgreSQL database."""
    _require_filled(store)
    with closing(Store(target)) as copied:
        restoring.copy_workspace(store, copied)
        print(f"Copied to {copied.backend.title}: {_names(copied)}.")
        remark_unanswered(copied)


def _require_filled(store: Store) -> None:
    """Refuses an empty workspace. A mistyped --db opens one, and its backup would look like any other."""
    if not all_datasets(store):
        raise InputError(f"The workspace {store.backend.title} has no dataset. Check --db.")


def _names(store: Store) -> str:
    return ", ".join(repr(dataset.name) for dataset in reversed(all_datasets(store))) or "no dataset"
