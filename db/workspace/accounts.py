"""Stores accounts, their passwords and their tokens."""

import secrets
import unicodedata
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cache

from argon2 import PasswordHasher
from argon2.exceptions import VerifyMismatchError
from sqlalchemy import Connection, delete, exists, insert, select, update

from db.data.datasets import checked_name
from db.schema.base import now
from db.schema.workspace import accounts, tokens, workspace
from db.workspace.access import Role, digest
from db.workspace.store import Store
from gisnn.errors import InputError
from gisnn.messages import Message

MIN_PASSWORD, MAX_PASSWORD = 8, 1000
SIGNED_IN_FOR = timedelta(days=30)

_hasher = PasswordHasher()


@dataclass(frozen=True)
class Account:
    name: str
    role: Role
    has_api_token: bool
    created_at: datetime


def all_accounts(store: Store) -> list[Account]:
    has_token = exists().where(tokens.c.account_id == accounts.c.id, tokens.c.expires_at.is_(None))
    query = select(accounts.c.name, accounts.c.role, has_token, accounts.c.created_at).order_by(accounts.c.id)
    return [Account(*row) for row in store.rows(query)]


def signing_secret(store: Store) -> str | None:
    """Gives the secret that signs cookies, or None while there are no accounts, and so no sign-in."""
    return store.scalar(select(workspace.c.secret).where(exists(select(accounts.c.id))))


def add(store: Store, name: str, role: Role, password: str) -> None:
    name, hashed = plain_name(checked_name(name, Message("An account"))), _hashed(password)
    with store.write(revises=False) as connection:
        if connection.scalar(select(exists().where(accounts.c.name == name))):
            raise InputError("There is already an account {name!r}.", name=name)
        connection.execute(insert(accounts).values(name=name, role=role, password_hash=hashed))


def set_role(store: Store, name: str, role: Role) -> None:
    with store.write(revises=False) as connection:
        connection.execute(update(accounts).filter_by(id=_id_of(connection, name)).values(role=role))


def set_password(store: Store, name: str, password: str) -> None:
    """Changes the password, and signs the account out of every browser."""
    hashed = _hashed(password)
    with store.write(revises=False) as connection:
        id = _id_of(connection, name)
        connection.execute(update(accounts).filter_by(id=id).values(password_hash=hashed))
        connection.execute(delete(tokens).filter_by(account_id=id).where(tokens.c.expires_at.is_not(None)))


def remove(store: Store, name: str) -> None:
    """Removes the account. Its labels stay, under its name."""
    with store.write(revises=False) as connection:
        connection.execute(delete(accounts).filter_by(id=_id_of(connection, name)))


def renew_api_token(store: Store, name: str, *, revoke: bool = False) -> str | None:
    """Gives the account a new API token, or none with `revoke`. Its earlier one stops working."""
    with store.write(revises=False) as connection:
        id = _id_of(connection, name)
        connection.execute(delete(tokens).filter_by(account_id=id, expires_at=None))
        return None if revoke else _issue(connection, id, None)


def sign_in(store: Store, name: str, password: str) -> str | None:
    """Gives a browser's token, or None. An unknown name takes as long to refuse as a wrong password."""
    named = accounts.c.name == plain_name(name) if name.isprintable() else accounts.c.id.is_(None)
    found = next(iter(store.rows(select(accounts.c.id, accounts.c.password_hash).where(named))), None)
    try:
        _hasher.verify(found.password_hash if found else _nobodys_hash(), _composed(password))
    except VerifyMismatchError:
        return None
    with store.write(revises=False) as connection:
        connection.execute(delete(tokens).where(tokens.c.expires_at < now()))
        unchanged = found and connection.scalar(select(accounts.c.id).filter_by(**found._asdict()))
        return _issue(connection, unchanged, now() + SIGNED_IN_FOR) if unchanged else None


def sign_out(store: Store) -> None:
    """Ends the visitor's own sign-in."""
    if store.visitor and store.visitor.token:
        with store.write("viewer", revises=False) as connection:
            connection.execute(delete(tokens).filter_by(digest=digest(store.visitor.token)))


def _issue(connection: Connection, account_id: int, expires_at: datetime | None) -> str:
    token = secrets.token_hex(24)
    connection.execute(insert(tokens).values(digest=digest(token), account_id=account_id, expires_at=expires_at))
    return token


def _id_of(connection: Connection, name: str) -> int:
    ids = dict(connection.execute(select(accounts.c.name, accounts.c.id)).all())
    if plain_name(name) not in ids:
        raise InputError("There is no account {name!r}. `gisnn user list` shows those that there are.", name=name)
    return ids[plain_name(name)]


def _hashed(password: str) -> str:
    if not MIN_PASSWORD <= (count := len(password)) <= MAX_PASSWORD:
        raise InputError(
            "A password has {least} to {most:,} characters, not {count:,}.",
            least=MIN_PASSWORD,
            most=MAX_PASSWORD,
            count=count,
        )
    return _hasher.hash(_composed(password))


@cache
def _nobodys_hash() -> str:
    return _hasher.hash(secrets.token_hex())


def plain_name(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).split())


def _composed(password: str) -> str:
    """Normalises a password, since an input method may type ａ for a, and systems compose é differently."""
    return unicodedata.normalize("NFKC", password)
