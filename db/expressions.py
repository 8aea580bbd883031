"""SQL that the two databases spell differently."""

import re
from typing import Any, ClassVar

from sqlalchemy import BigInteger, BindParameter, Boolean, ColumnElement, Integer, bindparam, cast
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement

_PRIME = 2**31 - 1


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
    """A number without its fraction."""

    inherit_cache = True
    sqlite, postgresql = "CAST({} AS INTEGER)", "CAST(trunc({}) AS INTEGER)"


class unindexed(_Spelled):
    """An id that SQLite is not to look rows up by. Having no statistics, it would take the wrong index."""

    inherit_cache = True
    sqlite, postgresql = "(+{})", "{}"


class holds_text(_Spelled):
    """Whether the first text has the second in it, exactly."""

    inherit_cache, type = True, Boolean()
    sqlite, postgresql = "(instr({}, {}) > 0)", "(strpos({}, {}) > 0)"


class _like(_Spelled):
    inherit_cache, type = True, Boolean()
    sqlite, postgresql = "({} LIKE {} ESCAPE '/')", "({} ILIKE {} ESCAPE '/')"


def mentions(text: ColumnElement[str], words: str) -> ColumnElement[bool]:
    """In any case. SQLAlchemy's own would copy each text to lower it."""
    return _like(text, "%" + re.sub("([/%_])", r"/\1", words) + "%")


def inlined(ids: list[int]) -> BindParameter:
    """For IN, where there may be more than a statement can bind."""
    return bindparam(None, ids, expanding=True, literal_execute=True, type_=Integer())


def scrambled(id: ColumnElement[int], factor: int = 1_103_515_245) -> ColumnElement[int]:
    """A fixed pseudo-random number for each id."""
    linear = (cast(id, BigInteger) * factor + 12_345) % _PRIME
    return linear * linear % _PRIME
