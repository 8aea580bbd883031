"""Puts one workspace's contents into another."""

import secrets
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import Connection, Table, exists, select, update

from db.backends import Backend, SQLite
from db.schema.data import datasets
from db.schema.workspace import accounts, jobs, tokens, workspace
from db.workspace.checksums import require_whole
from db.workspace.copying import copy_tables
from db.workspace.jobs import OPEN, require_idle
from db.workspace.migrating import HEAD, back_up, backup_path, bring_up_to_date, version_of
from db.workspace.store import Store
from gisnn.errors import InputError


def copy_workspace(source: Store, target: Store) -> None:
    with target.write() as connection:
        if _has_rows(connection, datasets):
            raise InputError(
                "The workspace {title} already has datasets. To replace them, use `gisnn backup` and `gisnn restore`.",
                title=target.backend.title,
            )
        _replace(source.backend, target.backend, connection)


def restore(target: Store, file: Path) -> Path | None:
    """Gives the backup of what the workspace held until now, if it held anything. `file` is only read."""
    checked = require_whole(file)  # which also refuses a missing one, where SQLite would create it
    with _up_to_date(file, checked=checked) as source, target.write() as connection:
        require_idle(target, connection)
        held = _has_rows(connection, datasets)
        kept = back_up(target.backend, backup_path(target.backend, "before-restoring")) if held else None
        _replace(source, target.backend, connection, checked=checked)
    return kept


@contextmanager
def _up_to_date(file: Path, *, checked: bool) -> Iterator[SQLite]:
    """Gives the backup in this release's schema: the file itself if it is that and `checked`, or else a copy."""
    with closing(SQLite(file)) as saved:
        with saved.reading() as connection:
            if not (found := version_of(saved, connection)):
                raise InputError("{file} is empty, and no backup.", file=file)
        if checked and found == HEAD:
            yield saved
            return
        with TemporaryDirectory() as folder, closing(SQLite(Path(folder, "copy"))) as copy:
            back_up(saved, copy.path)  # which reads every row, and so finds much damage even without a checksum
            bring_up_to_date(copy, backing_up=False)
            yield copy


def _replace(source: Backend, target: Backend, connection: Connection, *, checked: bool = False) -> None:
    """Accounts that the target has stay as they are, so no removed account or old password comes back."""
    keep = [workspace.name, *([accounts.name, tokens.name] if _has_rows(connection, accounts) else [])]
    with source.reading() as reading:
        copy_tables(source, reading, target, connection, keep=keep, checked=checked)
    connection.execute(update(jobs).where(jobs.c.status.in_(OPEN)).values(status="cancelled"))
    connection.execute(update(workspace).values(edition=secrets.token_hex(8)))


def _has_rows(connection: Connection, table: Table) -> bool:
    return bool(connection.scalar(select(exists().select_from(table))))
