"""Opens a workspace, and hands out transactions."""

import json
import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Table, create_engine, event, insert, inspect, make_url, text
from sqlalchemy.exc import ArgumentError, DatabaseError, IntegrityError

from gisnn.errors import InputError

MIGRATIONS = Path(__file__).with_name("migrations")
_WAIT_SECONDS = 60


class Store:
    """One workspace, brought up to this version's schema. Threads can share it."""

    def __init__(self, location: str | Path) -> None:
        self.path = _path_of(str(location))
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.engine = create_engine(
            URL.create("sqlite", database=str(self.path)),
            connect_args={"timeout": _WAIT_SECONDS},
            json_serializer=partial(json.dumps, ensure_ascii=False),
            max_overflow=-1,
        )
        event.listen(self.engine, "connect", _configure)
        event.listen(self.engine, "begin", _begin)
        self._writing = threading.Lock()
        self._migrate()

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """One consistent view of the workspace."""
        with self._explained(), self.engine.begin() as connection:
            yield connection

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """All or nothing, and on disk when it ends."""
        with self._writing, self._explained(), self.engine.connect() as connection:
            connection.execution_options(writer=True)
            with connection.begin():
                yield connection

    def close(self) -> None:
        self.engine.dispose()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except IntegrityError:
            raise
        except DatabaseError as error:
            raise InputError(f"The workspace {self.path} cannot be used: {error.orig}.") from error

    def _migrate(self) -> None:
        revisions = sorted(path.stem.partition("_")[0] for path in MIGRATIONS.glob("versions/[0-9]*.py"))
        with self.read() as connection:
            tables = inspect(connection).get_table_names()
            ours = "gisnn_version" in tables
            revision = connection.scalar(text("SELECT version_num FROM gisnn_version")) if ours else None
        if revision == revisions[-1]:
            return
        if tables and not ours:
            raise InputError(f"{self.path} is another program's database. Give --db a new file.")
        if ours and revision not in revisions:
            raise InputError(f"{self.path} was made by a newer gisnn, and is left untouched. Upgrade gisnn.")

        from alembic import command
        from alembic.config import Config

        with self._explained(), self.engine.connect().execution_options(writer=True) as connection:
            driver = connection.connection.driver_connection
            assert driver is not None
            driver.execute("PRAGMA journal_mode = WAL")
            driver.execute("PRAGMA foreign_keys = OFF")  # or rebuilding a table would delete the rows it owns
            config = Config(attributes={"connection": connection})
            config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
            with connection.begin():
                command.upgrade(config, "head")
            connection.invalidate()


def insert_rows(connection: Connection, table: Table, names: Sequence[str], rows: Iterable[Sequence]) -> None:
    """A bulk insert, several times as fast as one from dictionaries. `names` are in the table's order."""
    dialect = connection.dialect
    statement = insert(table).compile(dialect=dialect, column_keys=list(names))
    assert statement.positiontup == list(names), statement.positiontup
    columns: list[Any] = list(zip(*rows, strict=True))
    for at, values in enumerate(columns):
        if convert := table.c[names[at]].type.dialect_impl(dialect).bind_processor(dialect):
            columns[at] = [None if value is None else convert(value) for value in values]
    if columns:
        connection.exec_driver_sql(str(statement), list(zip(*columns, strict=True)))


def _path_of(location: str) -> Path:
    if "://" in location:
        try:
            url = make_url(location)
        except (ArgumentError, ValueError) as error:
            raise InputError("--db is neither a path nor a database address.") from error
        if url.get_backend_name() != "sqlite" or url.database in (None, "", ":memory:"):
            raise InputError("A workspace is a SQLite file. Give --db a path, or sqlite:///PATH.")
        location = str(url.database)
    return Path(location).expanduser().resolve()


def _configure(driver: sqlite3.Connection, record: object) -> None:
    driver.isolation_level = None  # transactions begin in `_begin`, so reads and schema changes are in them too
    driver.execute("PRAGMA foreign_keys = ON")
    driver.execute("PRAGMA synchronous = FULL")
    driver.execute("PRAGMA cache_size = -32000")


def _begin(connection: Connection) -> None:
    # A reader that goes on to write fails at once if another has written meanwhile. A declared writer waits.
    connection.exec_driver_sql("BEGIN IMMEDIATE" if connection.get_execution_options().get("writer") else "BEGIN")
