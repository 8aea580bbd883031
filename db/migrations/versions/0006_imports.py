"""Imports, and the keys by which dialogues are recognised. All that a dataset holds becomes its first import."""

import json
from collections.abc import Iterator
from hashlib import blake2b
from itertools import groupby
from operator import itemgetter
from typing import Any

import sqlalchemy as sa
from alembic import op

from gisnn.data.copies import content_key, opening_key
from gisnn.dialogue import Turn
from gisnn.formats.times import time_key

revision = "0006"
down_revision = "0005"

_KEYS: dict[str, Any] = {
    "file_id": sa.Text,
    "split": sa.Text,
    "first_turn": sa.Integer,
    "content_key": sa.BigInteger,
    "opening_key": sa.BigInteger,
    "start_key": sa.BigInteger,
}
_LISTS = ("own_turns", "own_labels", "held_turns", "held_labels", "new_intents", "promoted", "revised")
_TURNS = """
SELECT d.id, d.name, d.fingerprint, d.named_fingerprint, t.id, t.split, t.text, t.speaker, CAST(t.meta AS TEXT)
FROM dialogues AS d JOIN turns AS t ON t.dialogue_id = d.id
WHERE d.id BETWEEN :first AND :last ORDER BY d.id, t.position
"""
_OWN = {
    "own_turns": "SELECT id FROM turns WHERE dataset_id = :dataset ORDER BY id",
    "own_labels": "SELECT l.id FROM labels AS l JOIN turns AS t ON t.id = l.turn_id "
    "WHERE t.dataset_id = :dataset AND l.source = 'import' ORDER BY l.id",
}
_TOGETHER = 20_000


def upgrade() -> None:
    connection = op.get_bind()
    op.add_column("turns", sa.Column("number", sa.BigInteger()))
    for name, kind in {"extended": sa.Boolean, **_KEYS}.items():
        op.add_column("dialogues", sa.Column(name, kind()))
    _fill_keys(connection)
    op.drop_column("dialogues", "fingerprint")
    op.drop_column("dialogues", "named_fingerprint")
    for name, columns in {"extended": ["dataset_id"], "file_id": ["dataset_id", "file_id"]}.items():
        known = sa.text(f"{name} IS NOT NULL")
        op.create_index(f"ix_dialogues_{name}", "dialogues", columns, sqlite_where=known, postgresql_where=known)
    owner = sa.ForeignKey("datasets.id", name=op.f("fk_imports_dataset_id"), ondelete="CASCADE")
    imports = op.create_table(
        "imports",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("dataset_id", sa.Integer(), owner, nullable=False),
        sa.Column("file", sa.Text()),
        sa.Column("digest", sa.BigInteger()),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("undone_at", sa.DateTime()),
        sa.Column("replaces_since", sa.DateTime()),
        sa.Column("dialogues", sa.Integer(), nullable=False),
        sa.Column("last_turn", sa.Integer(), nullable=False),
        *(sa.Column(name, sa.JSON(), nullable=False) for name in _LISTS),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_imports")),
        sqlite_autoincrement=True,
    )
    op.bulk_insert(imports, list(_first_imports(connection)))


def _fill_keys(connection: sa.Connection) -> None:
    change = sa.text(f"UPDATE dialogues SET {', '.join(f'{name} = :{name}' for name in _KEYS)} WHERE id = :id")
    for first in range(1, (connection.scalar(sa.text("SELECT max(id) FROM dialogues")) or 0) + 1, _TOGETHER):
        found = connection.execute(sa.text(_TURNS), {"first": first, "last": first + _TOGETHER - 1}).all()
        rows = []
        for id, group in groupby(found, itemgetter(0)):
            own = list(group)
            said = [Turn(text, speaker, meta=json.loads(meta) if meta else {}) for *_, text, speaker, meta in own]
            _, name, fingerprint, renamed, first_turn, split = own[0][:6]
            keys = (content_key(said), opening_key(said), time_key(said[0].meta.get("time")))
            values = (renamed and _file_id(name, fingerprint, said), split, first_turn, *keys)
            rows.append({"id": id, **dict(zip(_KEYS, values, strict=True))})
        if rows:
            connection.execute(change, rows)


def _file_id(name: str, fingerprint: str, said: list[Turn]) -> str | None:
    """A renamed dialogue is called FILE:ID or FILE:ID:COPY, and its fingerprint shows which part was the id."""
    words, pieces = "\0".join(turn.speaker[0] + turn.heard for turn in said), name.split(":")
    ids = [":".join(pieces[start:end]) for start in range(1, len(pieces)) for end in (None, -1)]
    marks = {blake2b(f"1\0{id}\0{words}".encode(), digest_size=12).hexdigest(): id for id in ids if id}
    return marks.get(fingerprint)


def _first_imports(connection: sa.Connection) -> Iterator[dict[str, Any]]:
    datasets = sa.text("SELECT id, created_at FROM datasets ORDER BY id").columns(created_at=sa.DateTime())
    for id, created_at in connection.execute(datasets).all():
        own = {"dataset": id}
        row: dict[str, Any] = {name: [] for name in _LISTS}
        row |= {name: _ranges(connection.scalars(sa.text(query), own).all()) for name, query in _OWN.items()}
        if row["own_turns"]:
            row["new_intents"] = connection.scalars(
                sa.text("SELECT id FROM intents WHERE dataset_id = :dataset"), own
            ).all()
            row["dialogues"] = connection.scalar(
                sa.text("SELECT count(*) FROM dialogues WHERE dataset_id = :dataset"), own
            )
            yield row | {"dataset_id": id, "created_at": created_at, "last_turn": row["own_turns"][-1][1]}


def _ranges(ids: Any) -> list[list[int]]:
    ranges: list[list[int]] = []
    for id in ids:
        if ranges and ranges[-1][1] == id - 1:
            ranges[-1][1] = id
        else:
            ranges.append([id, id])
    return ranges
