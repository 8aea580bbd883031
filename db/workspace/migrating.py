"""Brings a workspace's schema up to date, after backing it up. A database that is not ours is never written."""

import logging
from datetime import datetime
from pathlib import Path

from sqlalchemy import Connection, inspect, select

from db.backends import Backend, SQLite
from db.schema.workspace import version
from db.workspace.checksums import add_checksum
from db.workspace.copying import copy_tables
from gisnn.errors import InputError
from gisnn.files import replacing

_MIGRATIONS = Path(__file__).parents[1] / "migrations"
VERSIONS = sorted(path.stem.partition("_")[0] for path in _MIGRATIONS.glob("versions/[0-9]*.py"))
HEAD = VERSIONS[-1]


def bring_up_to_date(backend: Backend, *, backing_up: bool = True) -> None:
    with backend.reading() as connection:
        found = version_of(backend, connection)
    backend.adopt()
    if found != HEAD:
        with backend.migrating() as connection:
            found = version_of(backend, connection)  # another process may have been first
            if backing_up and found and found != HEAD:
                saved = back_up(backend, backup_path(backend, f"version-{found}"))
                logging.getLogger("gisnn").warning(f"Upgrading the workspace. As it was, it is kept in {saved}.")
            _migrate(connection, HEAD)


def version_of(backend: Backend, connection: Connection) -> str | None:
    """Gives the schema's version, or None for an empty database."""
    tables = inspect(connection).get_table_names()
    if not tables:
        return None
    if version.name not in tables:
        raise InputError("{backend} is another program's database. Give --db a new one.", backend=backend.title)
    found = connection.scalar(select(version.c.version_num))
    if found not in VERSIONS:
        raise too_new(backend)
    return found


def too_new(backend: Backend) -> InputError:
    return InputError("{title} was made by a newer gisnn, and is left untouched. Upgrade gisnn.", title=backend.title)


def backup_path(backend: Backend, occasion: str) -> Path:
    backend.backups.mkdir(parents=True, exist_ok=True)
    return backend.backups / f"{datetime.now():%Y-%m-%d-%H%M%S-%f}-{occasion}.db"


def back_up(backend: Backend, path: Path) -> Path:
    """Writes the workspace at one moment, at whatever version it is, as a SQLite file. Nobody has to wait."""
    with replacing(path) as partial:
        partial.touch(0o600)  # it holds people's words, and password hashes
        if isinstance(backend, SQLite):
            backend.vacuum_into(partial)
        else:
            target = SQLite(partial)
            with backend.reading() as source, target.migrating() as connection:
                _migrate(connection, str(version_of(backend, source)))
                copy_tables(backend, source, target, connection)
        add_checksum(partial)
    return path


def _migrate(connection: Connection, target: str) -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(_MIGRATIONS).replace("%", "%%"))
    command.upgrade(config, target)
