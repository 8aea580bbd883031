"""Keeps a workspace in one file, for the processes of one machine."""

import sqlite3
import threading
import weakref
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path

import psutil
from sqlalchemy import URL, Connection, Table, create_engine, event, text

from db.backends.base import WAIT_SECONDS, Backend, to_json
from db.workspace.checksums import require_whole


class SQLite(Backend):
    path: Path
    faults = (*Backend.faults, sqlite3.DatabaseError, UnicodeDecodeError)  # the last, where the schema is damaged

    def __init__(self, path: Path) -> None:
        self.path = path.expanduser().resolve()
        self.location = self.title = str(self.path)
        self.backups = self.path.with_name(f"{self.path.name}-backups")
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.engine = create_engine(
            URL.create("sqlite", database=self.location),
            connect_args={"timeout": WAIT_SECONDS},
            json_serializer=to_json,
            pool_size=12,
            pool_use_lifo=True,
            max_overflow=-1,
        )
        event.listen(self.engine, "connect", _configure)
        event.listen(self.engine, "begin", _begin)
        weakref.finalize(self, self.engine.dispose)  # the last to close folds the write-ahead log into the file
        self._turn = threading.Lock()  # threads queue here, where SQLite would have them sleep and try again

    def reading(self) -> AbstractContextManager[Connection]:
        return self.transaction()

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        with self._turn, self.transaction(writer=True) as connection:
            yield connection

    @contextmanager
    def migrating(self) -> Iterator[Connection]:
        try:
            with self.transaction(writer=True, unchecked=True) as connection:
                yield connection
        finally:
            self.close()  # that connection checks no foreign keys

    def adopt(self) -> None:
        with self.reading() as connection:
            is_backup = connection.exec_driver_sql("PRAGMA application_id").scalar()
        if is_backup:  # a file in use is never opened by other means, since closing it would drop SQLite's locks
            require_whole(self.path)
            with self.writing() as connection:  # as a workspace it is about to change, and its checksum goes
                connection.exec_driver_sql("PRAGMA application_id = 0")
                connection.exec_driver_sql("PRAGMA user_version = 0")
        self._outside_transaction("PRAGMA journal_mode = WAL")

    def vacuum_into(self, path: Path) -> None:
        """Writes a consistent copy, for which no writer waits."""
        self._outside_transaction("VACUUM INTO ?", str(path))

    def attach_to(self, connection: Connection) -> str:
        """Lets another workspace's connection read this file until it is closed, and gives the schema's name there."""
        connection.detach()  # so that it does not go back to its pool with the file open
        connection.exec_driver_sql("ATTACH ? AS attached", (self.location,))
        return "attached"

    def presence(self) -> AbstractContextManager[list[float]]:
        process = psutil.Process()
        return nullcontext([process.pid, process.create_time()])  # ids are used again, so the start time goes with one

    def is_present(self, mark: list[float]) -> bool:
        try:
            process = psutil.Process(int(mark[0]))
            return abs(process.create_time() - mark[1]) < 5 and process.status() != psutil.STATUS_ZOMBIE
        except psutil.Error:
            return False

    def last_ids(self, connection: Connection) -> dict[str, int]:
        return dict(connection.execute(text("SELECT name, seq FROM sqlite_sequence")).all())

    def set_last_id(self, connection: Connection, table: str, last: int) -> None:
        connection.exec_driver_sql("DELETE FROM sqlite_sequence WHERE name = ?", (table,))
        connection.exec_driver_sql("INSERT INTO sqlite_sequence VALUES (?, ?)", (table, last))

    def survey(self, connection: Connection, *tables: Table) -> None:
        """Does nothing, since the queries are written for the plans that SQLite makes without statistics."""

    def _load(self, connection: Connection, target: str, rows: list[tuple]) -> None:
        connection.exec_driver_sql(f"INSERT INTO {target} VALUES ({', '.join('?' * len(rows[0]))})", rows)

    def _outside_transaction(self, statement: str, *values: str) -> None:
        with self.explained(), self.engine.connect() as connection:
            connection.connection.cursor().execute(statement, values)


def _configure(driver: sqlite3.Connection, record: object) -> None:
    driver.isolation_level = None  # transactions begin in `_begin`, so reads and schema changes are in them too
    driver.execute("PRAGMA foreign_keys = ON")
    driver.execute("PRAGMA synchronous = FULL")
    driver.execute("PRAGMA cache_size = -32000")


def _begin(connection: Connection) -> None:
    options = connection.get_execution_options()
    if options.get("unchecked"):  # or rebuilding a table would delete the rows that it owns
        connection.exec_driver_sql("PRAGMA foreign_keys = OFF")
    # A reader that goes on to write fails at once if another has written meanwhile. A declared writer waits.
    # It goes straight to the driver, since a page begins dozens of transactions.
    connection.connection.cursor().execute("BEGIN IMMEDIATE" if options.get("writer") else "BEGIN")
