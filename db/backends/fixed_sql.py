"""Writes a large, constant expression as SQL once for each database.

SQLAlchemy walks a statement's whole tree each time that it is run, and again to compile each new statement. For the
rules of all kinds together, that takes longer than the database does to list a page of samples.
"""

from typing import Any, TypeVar

from sqlalchemy import ColumnElement, FromClause, Table, select
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement
from sqlalchemy.sql.visitors import InternalTraversal

T = TypeVar("T")


class _Spelling:
    """A _Spelling keeps an expression's SQL. Statements are told apart by its identity, and not by the expression."""

    def __init__(self, expression: ColumnElement[Any], tables: tuple[FromClause, ...]) -> None:
        self.query = select(expression.label("fixed")).select_from(*tables)
        self.by_dialect: dict[str, str] = {}


class _Fixed(FunctionElement):
    """Its arguments are a column of each table that the expression reads, so that a statement knows to join those."""

    _traverse_internals = [*FunctionElement._traverse_internals, ("spelling", InternalTraversal.dp_plain_obj)]  # noqa: RUF012
    spelling: _Spelling


@compiles(_Fixed)
def _spell(element: _Fixed, compiler: SQLCompiler, **options: Any) -> str:
    known, dialect = element.spelling.by_dialect, compiler.dialect
    if dialect.name not in known:
        whole = str(element.spelling.query.compile(dialect=dialect, compile_kwargs={"literal_binds": True}))
        known[dialect.name] = f"({whole.removeprefix('SELECT ').rpartition(' AS fixed')[0]})"
    return known[dialect.name]


def fixed_sql(expression: ColumnElement[T], *tables: Table) -> ColumnElement[T]:
    """Stands for an expression over these tables, which a statement must have under their own names."""
    fixed = _Fixed(*(next(iter(table.c)) for table in tables))
    fixed.type, fixed.spelling = expression.type, _Spelling(expression, tables)
    return fixed
