"""Opens a workspace, and gives transactions to those who may have them."""

import secrets
import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from copy import copy
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Executable, select, update

from db.backends import backend_at
from db.schema.workspace import workspace
from db.workspace import access
from db.workspace.access import Forbidden, Role, SignedOut, standing_of
from db.workspace.migrating import HEAD, bring_up_to_date, too_new

_TRUSTED_SECONDS = 1  # a page reads dozens of times, so its reads share one look at the account


@dataclass(frozen=True)
class Visitor:
    """A Visitor is somebody at the app or its API, as they were when their page was drawn."""

    token: str | None  # None, like the name, in a workspace without accounts
    name: str | None
    role: Role
    edition: str


class Store:
    """A Store is one workspace, brought up to this version's schema. Threads can share it.

    Whoever can open it may do anything. The app works through `visited_by`, where each transaction checks the role.
    """

    def __init__(self, location: str | Path) -> None:
        self.backend = backend_at(location)
        self.visitor: Visitor | None = None
        self._checked = 0.0
        try:
            bring_up_to_date(self.backend)
        except BaseException:
            self.close()
            raise

    def visited_by(self, token: str | None) -> "Store":
        """Gives this workspace for the holder of a token or, while there are no accounts, for somebody without one."""
        with self.backend.reading() as connection:
            standing = standing_of(connection, token)
        visited = copy(self)
        visited.visitor = Visitor(token, standing.name, standing.role or "admin", standing.edition)
        visited._judge(standing, "viewer")
        return visited

    def unvisited(self) -> "Store":
        """Gives this workspace without a visitor, for the app's own bookkeeping, which outlasts a visit."""
        own = copy(self)
        own.visitor = None
        return own

    def may(self, role: Role) -> bool:
        """Says whether a page should offer what needs this role. It protects nothing."""
        return self.visitor is None or access.reaches(self.visitor.role, role)

    def require(self, role: Role) -> None:
        with self.backend.reading() as connection:
            self._check(connection, role)

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """Gives a transaction that sees one consistent view of the workspace."""
        with self.backend.reading() as connection:
            if self.visitor and time.monotonic() - self._checked > _TRUSTED_SECONDS:
                self._check(connection, "viewer")
            yield connection

    def rows(self, query: Executable) -> Sequence[Any]:
        """Runs one query in a transaction of its own."""
        with self.read() as connection:
            return connection.execute(query).all()

    def scalar(self, query: Executable) -> Any:
        """Gives the first value of a query's first row, or None if it has no row."""
        with self.read() as connection:
            return connection.scalar(query)

    @contextmanager
    def write(self, role: Role = "admin", *, revises: bool = True) -> Iterator[Connection]:
        """Gives a transaction that is all or nothing, and durable. A write that no list shows `revises` nothing."""
        with self.backend.writing() as connection:
            self._check(connection, role)
            if revises:
                connection.execute(update(workspace), {"revision": secrets.token_hex(8)})
            yield connection

    def labelling(self, *annotators: str) -> AbstractContextManager[Connection]:
        """Gives a transaction like that of `write`, for work that is stored under these names."""
        if self.visitor and self.visitor.name and set(annotators) - {self.visitor.name}:
            raise Forbidden("Labels go under the name that you signed in with.")
        return self.write("annotator")

    def revision(self) -> str:
        """Gives the revision. What has been worked out from the workspace holds for as long as it stays the same."""
        return self.scalar(select(workspace.c.revision))

    def close(self) -> None:
        self.backend.close()

    def _check(self, connection: Connection, role: Role) -> None:
        self._judge(standing_of(connection, self.visitor.token if self.visitor else None), role)

    def _judge(self, standing: access.Standing, role: Role) -> None:
        if standing.version != HEAD:  # another machine has upgraded it meanwhile
            raise too_new(self.backend)
        if self.visitor:
            if not standing.role and (self.visitor.token or standing.has_accounts):
                raise SignedOut
            if standing.edition != self.visitor.edition:  # the ids on that page may now mean other turns
                raise Forbidden("The workspace has been restored from a backup. Reload the page.")
            access.require(standing.role or "admin", role)
            self._checked = time.monotonic()
