"""Writes the SQL that the two databases spell differently."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import Any, ClassVar, TypeVar

from sqlalchemy import BigInteger, BindParameter, Boolean, ColumnElement, Integer, bindparam, cast
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement

from gisnn.errors import InputError

T = TypeVar("T")
MAX_WORDS = 2000
"""This is the most characters in a search. SQLite refuses a pattern of over 50,000 bytes."""

_PRIME = 2**31 - 1
_USUAL_WIDTH = {
    chr(code): chr(int(decomposed.split()[1], 16))
    for code in (0x3000, *range(0xFF01, 0xFFEF))
    if (decomposed := unicodedata.decomposition(chr(code)))
}
"""Maps each full-width or half-width form to the usual character."""


class _Spelled(FunctionElement):
    inherit_cache = True
    type: Any = Integer()
    sqlite: ClassVar[str]
    postgresql: ClassVar[str]


@compiles(_Spelled)
def _spell(element: _Spelled, compiler: SQLCompiler, **options: Any) -> str:
    parts = [compiler.process(clause, **options) for clause in element.clauses]
    return getattr(element, compiler.dialect.name, element.sqlite).format(*parts)


class truncated(_Spelled):
    """Gives a number without its fraction."""

    inherit_cache = True
    sqlite, postgresql = "CAST({} AS INTEGER)", "CAST(trunc({}) AS INTEGER)"


class unindexed(_Spelled):
    """Marks an id that SQLite is not to look rows up by. Having no statistics, it would take the wrong index."""

    inherit_cache = True
    sqlite, postgresql = "(+{})", "{}"


class holds_text(_Spelled):
    """Says whether the first text has the second in it, exactly."""

    inherit_cache, type = True, Boolean()
    sqlite, postgresql = "(instr({}, {}) > 0)", "(strpos({}, {}) > 0)"


class _matches(_Spelled):
    """Takes a text, a GLOB pattern for SQLite, and the same as a regular expression for PostgreSQL."""

    inherit_cache, type = True, Boolean()
    sqlite, postgresql = "({0} GLOB {1})", "({0} ~ {2})"


def mentions(text: ColumnElement[str], words: str) -> ColumnElement[bool]:
    """Is true if the text has the words in it, in any case and width: `ok,` finds `ＯＫ，`.

    The pattern lists each character's forms, because folding the texts instead would copy every one of them.
    """
    if len(words) > MAX_WORDS:
        raise InputError("A search may have {most:,} characters, not {count:,}.", most=MAX_WORDS, count=len(words))
    forms = [_forms(character) for character in words]
    # GLOB has no escapes. In a set, `]` must come first, `^` must not, and `-` must not lie between two others.
    glob = (one if len(one) == 1 else f"[{''.join(sorted(one, key=lambda c: (c != ']', -ord(c))))}]" for one in forms)
    pattern = (f"[{re.escape(one)}]" for one in forms)
    return _matches(text, f"*{''.join(glob)}*", "".join(pattern))


def _forms(character: str) -> str:
    """Gives the character in each case and width."""
    usual = _USUAL_WIDTH.get(character, character)
    cases = {one for one in (usual, usual.lower(), usual.upper()) if len(one) == 1}
    return "".join(sorted(cases | {other for other, one in _USUAL_WIDTH.items() if one in cases}))


def parts(items: Sequence[T], size: int = 20_000) -> Iterator[Sequence[T]]:
    """Cuts a list into parts that are small enough for one statement."""
    return (items[start : start + size] for start in range(0, len(items), size))


def inlined(numbers: int | Sequence[int]) -> BindParameter:
    """Writes a number, or a list for IN, into the statement, where there may be more than it can bind."""
    return bindparam(None, numbers, expanding=isinstance(numbers, Sequence), literal_execute=True, type_=Integer())


def scrambled(id: ColumnElement[int], factor: int = 1_103_515_245) -> ColumnElement[int]:
    """Gives a fixed pseudo-random number for each id."""
    linear = (cast(id, BigInteger) * factor + 12_345) % _PRIME
    return linear * linear % _PRIME
