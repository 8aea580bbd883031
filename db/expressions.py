"""SQL that means the same in both databases only with care."""

from typing import Any

from sqlalchemy import BigInteger, ColumnElement, Integer, cast
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement

_PRIME = 2**31 - 1


class truncated(FunctionElement[int]):
    """A number without its fraction. PostgreSQL's cast would round it."""

    type = Integer()
    inherit_cache = True


@compiles(truncated)
def _truncated(element: truncated, compiler: SQLCompiler, **options: Any) -> str:
    number = compiler.process(element.clauses, **options)
    return f"CAST({number if compiler.dialect.name == 'sqlite' else f'trunc({number})'} AS INTEGER)"


def scrambled(id: ColumnElement[int], factor: int = 1_103_515_245) -> ColumnElement[int]:
    """A fixed pseudo-random number for each id."""
    linear = (cast(id, BigInteger) * factor + 12_345) % _PRIME
    return linear * linear % _PRIME
