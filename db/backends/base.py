"""Defines what a workspace needs of its database."""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from datetime import datetime
from functools import cache, partial
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Engine, Table
from sqlalchemy.exc import DatabaseError, IntegrityError

from gisnn.errors import InputError
from gisnn.messages import Message, lines

WAIT_SECONDS = 60
"""This is how long a writer waits for another."""

_FULL = re.compile("disk I/O|disk is full|No space")
_DANGLING = re.compile("foreign key constraint", re.IGNORECASE)  # both databases word it so
to_json = partial(json.dumps, ensure_ascii=False)


class Backend(ABC):
    """A Backend is a database. Readers never wait, and writers take turns, so ids rise in the order of the commits."""

    engine: Engine
    location: str  # opens it again, and may hold a password
    title: str  # names it in messages
    path: Path | None = None
    backups: Path  # the folder for the automatic ones
    faults: tuple[type[Exception], ...] = (DatabaseError,)

    @contextmanager
    def transaction(self, **options: Any) -> Iterator[Connection]:
        with self.explained(), self.engine.connect().execution_options(**options) as connection, connection.begin():
            yield connection

    @contextmanager
    def explained(self) -> Iterator[None]:
        try:
            yield
        except IntegrityError as error:
            if not _DANGLING.search(str(error.orig)):
                raise
            raise InputError(
                "This dataset, or the part of it that you were changing, has been deleted. Reload the page."
            ) from error
        except self.faults as error:
            cause = str(getattr(error, "orig", error)).strip().splitlines()[0].rstrip(".")
            message = Message("The workspace {title} cannot be used: {cause}.", title=self.title, cause=cause)
            advice = [Message("A disk may be full. What was saved before is safe.")] if _FULL.search(cause) else []
            raise InputError(lines([message, *advice])) from error

    def __reduce__(self) -> tuple:
        """Pickles only the location, so that another process opens the database again."""
        from db.backends import backend_at

        return backend_at, (self.location,)

    def close(self) -> None:
        self.engine.dispose()

    @abstractmethod
    def reading(self) -> AbstractContextManager[Connection]:
        """Gives a transaction that sees one consistent view."""

    @abstractmethod
    def writing(self) -> AbstractContextManager[Connection]:
        """Gives a transaction that is stored whole or not at all, and is on disk when it ends."""

    def migrating(self) -> AbstractContextManager[Connection]:
        """Gives a transaction like that of `writing`, for a change of schema."""
        return self.writing()

    @abstractmethod
    def adopt(self) -> None:
        """Readies the database, once it is known to be empty or ours."""

    @abstractmethod
    def presence(self) -> AbstractContextManager[list[float]]:
        """Gives a mark for which `is_present` holds, in any process, until this process dies."""

    @abstractmethod
    def is_present(self, mark: list[float]) -> bool: ...

    @abstractmethod
    def last_ids(self, connection: Connection) -> dict[str, int]:
        """Gives, by table, the highest id that the database has given out, though its row may be gone."""

    @abstractmethod
    def set_last_id(self, connection: Connection, table: str, last: int) -> None: ...

    def insert_rows(self, connection: Connection, table: Table, names: Sequence[str], rows: Iterable[Sequence]) -> None:
        """Inserts rows in bulk, several times as fast as an insert from dictionaries."""
        columns: list[Any] = list(zip(*rows, strict=True))
        for at, values in enumerate(columns):
            if convert := table.c[names[at]].type.dialect_impl(connection.dialect).bind_processor(connection.dialect):
                if isinstance(values[0], bool | datetime):  # these repeat, and a time is slow to write out
                    convert = cache(convert)
                columns[at] = [None if value is None else convert(value) for value in values]
        if columns:
            quote = connection.dialect.identifier_preparer.quote
            self._load(connection, f"{table.name} ({', '.join(map(quote, names))})", list(zip(*columns, strict=True)))

    @abstractmethod
    def _load(self, connection: Connection, target: str, rows: list[tuple]) -> None: ...

    @abstractmethod
    def survey(self, connection: Connection, *tables: Table) -> None:
        """Tells the query planner that these tables have changed much."""
