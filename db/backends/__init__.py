"""These are the databases that can hold a workspace. All that differs between them is here."""

from pathlib import Path

from sqlalchemy import make_url
from sqlalchemy.exc import ArgumentError

from db.backends.base import Backend
from db.backends.sqlite import SQLite
from gisnn.errors import InputError

__all__ = ["Backend", "SQLite", "backend_at"]


def backend_at(location: str | Path) -> Backend:
    if "://" not in str(location):
        return SQLite(Path(location))
    try:
        url = make_url(str(location))
    except (ArgumentError, ValueError):  # its message would repeat the password
        raise InputError("--db is neither a path nor a database address.") from None
    if url.get_backend_name() in ("postgresql", "postgres"):
        from db.backends.postgresql import PostgreSQL

        return PostgreSQL(url)
    if url.get_backend_name() != "sqlite" or url.database in (None, "", ":memory:"):
        raise InputError("A workspace is in SQLite or PostgreSQL. Give --db a path, or postgresql://USER@HOST/NAME.")
    return SQLite(Path(str(url.database)))
