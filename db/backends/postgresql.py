"""Keeps a workspace on a PostgreSQL server, for the processes of several machines."""

import secrets
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any
from urllib.parse import quote

from platformdirs import user_data_path
from sqlalchemy import URL, Connection, Table, create_engine, event, func, select, text

from db.backends.base import WAIT_SECONDS, Backend, to_json
from gisnn.errors import InputError

_WRITING, _PRESENT = 0x6769_0001, 0x6769_0002  # classes of advisory locks
_SETTINGS = {
    "lock_timeout": f"{WAIT_SECONDS}s",
    "jit": "off",  # compiling a query takes longer than running it
    "work_mem": "64MB",
    # A scan is already cut into ranges, and joins tables that are both in the order of their turn ids.
    "max_parallel_workers_per_gather": "0",
    "enable_hashjoin": "off",
    # A machine that vanishes gives up its locks within a minute.
    "tcp_keepalives_idle": "30",
    "tcp_keepalives_interval": "10",
    "tcp_keepalives_count": "3",
}


class PostgreSQL(Backend):
    def __init__(self, url: URL) -> None:
        try:
            import psycopg
        except ImportError:
            raise InputError('PostgreSQL needs its driver. Install it with: pip install "psycopg[binary]"') from None
        self.faults = (*Backend.faults, psycopg.DatabaseError)
        self.location = url.render_as_string(hide_password=False)
        self.title = str(URL.create("postgresql", host=url.host, port=url.port, database=url.database))
        self.backups = user_data_path("gisnn", False) / "backups" / quote(f"{url.host}-{url.database}", safe="")
        self.engine = create_engine(
            url.set(drivername="postgresql+psycopg"),
            # Values are quoted by the driver, so a list may be of any length, and each plan suits its values.
            connect_args={"cursor_factory": psycopg.ClientCursor, "connect_timeout": 10, "client_encoding": "UTF8"},
            json_serializer=to_json,
            pool_size=10,
            max_overflow=30,
            pool_pre_ping=True,
        )
        event.listen(self.engine, "connect", _configure)

    def reading(self) -> AbstractContextManager[Connection]:
        return self.transaction(isolation_level="REPEATABLE READ")

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        with self.transaction(isolation_level="READ COMMITTED") as connection:
            connection.execute(select(func.pg_advisory_xact_lock(_WRITING, 0)))
            yield connection

    def adopt(self) -> None:
        with self.reading() as connection:
            if (found := connection.scalar(select(func.current_setting("server_encoding")))) != "UTF8":
                raise InputError(
                    "{title} is in {found}. Make a database with `createdb -E UTF8`.", title=self.title, found=found
                )

    @contextmanager
    def presence(self) -> Iterator[list[float]]:
        key = secrets.randbelow(2**31)
        with self.explained():
            connection = self.engine.connect().execution_options(isolation_level="AUTOCOMMIT")
            connection.execute(select(func.pg_advisory_lock(_PRESENT, key)))
        try:
            yield [key]
        finally:
            connection.invalidate()  # the lock goes with the connection
            connection.close()

    def is_present(self, mark: list[float]) -> bool:
        held = text("SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND classid = :kind AND objid = :key")
        with self.reading() as connection:
            return bool(connection.scalar(held, {"kind": _PRESENT, "key": mark[0]}))

    def last_ids(self, connection: Connection) -> dict[str, int]:
        query = text("SELECT sequencename, last_value FROM pg_sequences WHERE schemaname = current_schema()")
        return {name.removesuffix("_id_seq"): last for name, last in connection.execute(query) if last}

    def set_last_id(self, connection: Connection, table: str, last: int) -> None:
        connection.execute(select(func.setval(func.pg_get_serial_sequence(table, "id"), last)))

    def survey(self, connection: Connection, *tables: Table) -> None:
        connection.exec_driver_sql(f"ANALYZE {', '.join(table.name for table in tables)}")

    def _load(self, connection: Connection, target: str, rows: list[tuple]) -> None:
        with connection.connection.cursor().copy(f"COPY {target} FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)


def _configure(driver: Any, record: object) -> None:
    for setting in _SETTINGS.items():
        driver.execute("SELECT set_config(%s, %s, false)", setting)
    driver.commit()
