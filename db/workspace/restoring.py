"""Puts one workspace's contents into another."""

import secrets
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import Connection, Table, exists, select, update

from db.backends import Backend, SQLite
from db.schema.data import datasets
from db.schema.workspace import accounts, jobs, tokens, workspace
from db.workspace.checksums import require_whole
from db.workspace.copying import copy_tables
from db.workspace.jobs import OPEN, require_idle
from db.workspace.migrating import back_up, backup_path, bring_up_to_date, version_of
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
    require_whole(file)  # which also refuses a missing one, where SQLite would create it
    with TemporaryDirectory() as folder, closing(SQLite(file)) as saved, closing(SQLite(Path(folder, "copy"))) as copy:
        with saved.reading() as connection:
            if not version_of(saved, connection):
                raise InputError("{file} is empty, and no backup.", file=file)
        back_up(saved, copy.path)  # which reads every row, and so finds much damage even without a checksum
        bring_up_to_date(copy, backing_up=False)
        with target.write() as connection:
            require_idle(target, connection)
            held = _has_rows(connection, datasets)
            kept = back_up(target.backend, backup_path(target.backend, "before-restoring")) if held else None
            _replace(copy, target.backend, connection)
    return kept


def _replace(source: Backend, target: Backend, connection: Connection) -> None:
    """Accounts that the target has stay as they are, so no removed account or old password comes back."""
    keep = [workspace.name, *([accounts.name, tokens.name] if _has_rows(connection, accounts) else [])]
    with source.reading() as reading:
        copy_tables(source, reading, target, connection, keep=keep)
    connection.execute(update(jobs).where(jobs.c.status.in_(OPEN)).values(status="cancelled"))
    connection.execute(update(workspace).values(edition=secrets.token_hex(8)))


def _has_rows(connection: Connection, table: Table) -> bool:
    return bool(connection.scalar(select(exists().select_from(table))))
