"""Writes the SQL that the two databases spell differently."""

from collections.abc import Iterator, Sequence
from typing import Any, ClassVar, TypeVar

import numpy as np
from sqlalchemy import (
    BigInteger,
    BindParameter,
    Boolean,
    ColumnElement,
    Integer,
    Text,
    bindparam,
    case,
    cast,
    false,
    func,
)
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement

from db.backends.base import to_json
from gisnn.errors import InputError
from gisnn.text.keys import Ints
from gisnn.text.searching import forms, written_pattern

T = TypeVar("T")
MAX_WORDS = 2000
"""This is the most characters in a search. SQLite refuses a pattern of over 50,000 bytes."""

_PRIME = 2**31 - 1
_FEW_IDS = 2000
_GLOB_LITERALS = str.maketrans({mark: f"[{mark}]" for mark in "[*?"})
_STAND_IN = "\x7f"  # for a key that no JSON path can name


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
    sets = map(forms, words)
    # GLOB has no escapes. In a set, `]` must come first, `^` must not, and `-` must not lie between two others.
    glob = (one if len(one) == 1 else f"[{''.join(sorted(one, key=lambda c: (c != ']', -ord(c))))}]" for one in sets)
    return _matches(text, f"*{''.join(glob)}*", written_pattern(words))


class _marked(_Spelled):
    """Takes a place from 0, marks as a byte each for SQLite, and the same as a bit each for PostgreSQL."""

    inherit_cache, type = True, Boolean()
    sqlite, postgresql = "(substr({1}, {0} + 1, 1) = x'01')", "(get_bit({2}, {0}) = 1)"


def among(id: ColumnElement[int], ids: Ints) -> ColumnElement[bool]:
    """Is true if the id is one of these. Many go as one string of marks, which takes no time to parse or to index."""
    if len(ids) <= _FEW_IDS:
        return id.in_(inlined(ids.tolist()))
    low, high = int(ids.min()), int(ids.max())
    marks = np.zeros(high - low + 1, np.uint8)
    marks[ids - low] = 1
    marked = _marked(id - low, marks.tobytes(), np.packbits(marks, bitorder="little").tobytes())
    return case((id.between(low, high), marked), else_=false())


class _json_value(_Spelled):
    """Takes a JSON object, a path for SQLite and a key for PostgreSQL."""

    inherit_cache, type = True, Text()
    sqlite = "json_extract({0}, {1}, '$[0]')"  # Before 3.38, only with two paths does it give a value as JSON.
    postgresql = "('[' || coalesce(CAST(CAST({0} AS json) -> CAST({2} AS text) AS text), 'null') || ',null]')"


def json_value(holder: ColumnElement[Any], key: str) -> ColumnElement[str]:
    """Gives an object's value for any key, as the JSON text `[VALUE,null]`, in which a missing value is null."""
    if "\\" in (written := _json_key(key)):
        holder, key = func.replace(cast(holder, Text), written, _json_key(_STAND_IN)), _STAND_IN
    return _json_value(holder, f'$."{key}"', key)


class _holds_literally(_Spelled):
    """Takes a text, a GLOB pattern, which is twice as quick as SQLite's `instr`, and the words for PostgreSQL."""

    inherit_cache, type = True, Boolean()
    sqlite, postgresql = "({0} GLOB {1})", "(strpos({0}, {2}) > 0)"


def may_have_key(holder: ColumnElement[Any], key: str) -> ColumnElement[bool]:
    """Is true of every JSON object that has the key, and of few others. It spares parsing the rest."""
    written = _json_key(key)[1:]  # A search would stop at every opening quotation mark.
    return _holds_literally(cast(holder, Text), f"*{written.translate(_GLOB_LITERALS)}*", written)


def _json_key(key: str) -> str:
    return f"{to_json(key)}:"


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
