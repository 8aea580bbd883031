"""Defines the roles of accounts, and looks up a visitor's."""

from dataclasses import dataclass
from hashlib import sha256
from typing import Literal, get_args

from sqlalchemy import Connection, bindparam, exists, select

from db.schema.base import now
from db.schema.workspace import accounts, tokens, version, workspace
from gisnn.errors import InputError
from gisnn.messages import Message

Role = Literal["viewer", "annotator", "admin"]
ROLES: tuple[Role, ...] = get_args(Role)
"""Each role may do all that those before it may."""


class Forbidden(InputError):
    pass


class SignedOut(Forbidden):
    def __init__(self) -> None:
        super().__init__(Message("You are signed out. Reload the page to sign in."))


@dataclass(frozen=True)
class Standing:
    """A Standing is the workspace as one visitor finds it."""

    version: str
    edition: str
    has_accounts: bool
    name: str | None  # None unless the visitor's token is good
    role: Role | None


_live = (tokens.c.digest == bindparam("digest")) & (
    tokens.c.expires_at.is_(None) | (tokens.c.expires_at > bindparam("now"))
)
_account = select(accounts).join(tokens).where(_live).subquery()
_standing = select(
    select(version.c.version_num).scalar_subquery(),
    workspace.c.edition,
    exists(select(accounts.c.id)),
    *_account.c["name", "role"],
).outerjoin_from(workspace, _account, _account.c.id > 0)


def standing_of(connection: Connection, token: str | None) -> Standing:
    return Standing(*connection.execute(_standing, {"digest": digest(token or ""), "now": now()}).one())


def digest(token: str) -> str:
    """Hashes a token. It is long and random, so a quick hash hides it."""
    return sha256(token.encode()).hexdigest()


def reaches(role: Role, needed: Role) -> bool:
    return ROLES.index(role) >= ROLES.index(needed)


def require(role: Role, needed: Role) -> None:
    if not reaches(role, needed):
        raise Forbidden(
            Message("Only an admin can do that.") if needed == "admin" else Message("A viewer cannot change anything.")
        )
