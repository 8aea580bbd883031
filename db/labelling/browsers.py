"""Identifies the annotators of a workspace without accounts.

Each browser has a key, and its labels and actions are stored under that key. The name that a person types is stored
once, beside the key, so all of a browser's work follows its name although the log is never rewritten. Browsers with
the same name are one annotator. An account's name, or one from a file or a command, is stored as it is.
"""

import re
import secrets
from functools import lru_cache

from sqlalchemy import ColumnElement, CompoundSelect, Text, func, literal, select

from db.schema.labelling import browsers
from db.workspace.store import Store

KEY = re.compile("guest-[0-9a-f]{6}")
"""A browser's key is also what it is called until somebody names it."""


def new_key() -> str:
    return f"guest-{secrets.token_hex(3)}"


def named(annotator: ColumnElement[str] | str) -> ColumnElement[str]:
    """Gives today's name for an annotator as it is stored, which is a browser's key or already a name."""
    stored = literal(annotator, Text) if isinstance(annotator, str) else annotator
    name = select(browsers.c.name).where(browsers.c.key == stored).correlate_except(browsers)
    return func.coalesce(name.scalar_subquery(), stored)


def is_by(column: ColumnElement[str], annotator: str) -> ColumnElement[bool]:
    """Is true where the column holds that annotator's name, or the key of any browser with that name."""
    return column.in_(_stored_as(annotator))


@lru_cache(maxsize=1000)  # Every key press asks for it several times, and building it takes longer than running it.
def _stored_as(annotator: str) -> CompoundSelect:
    keys = select(browsers.c.key).where(browsers.c.name == named(annotator)).correlate(None)
    return keys.union_all(select(named(annotator)))


def name_of(store: Store, annotator: str) -> str:
    """Looks up the name that `named` gives, for showing the annotator or for comparing with a log entry's."""
    return store.scalar(select(named(annotator)))


def keys_named(store: Store, name: str) -> set[str]:
    return {key for (key,) in store.rows(select(browsers.c.key).filter_by(name=name))}
