"""Adds pretrained encoders, their vectors, and the further parts of large model files."""

import sqlalchemy as sa
from alembic import op

revision = "0015"
down_revision = "0014"


def upgrade() -> None:
    op.create_table(
        "encoders",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("whole", sa.Boolean(), nullable=False),
        sa.UniqueConstraint("digest", name=op.f("uq_encoders_digest")),
        sqlite_autoincrement=True,
    )
    file = sa.Column("file", sa.Text(), primary_key=True)
    _create_parts("encoder_parts", _owner("encoder_parts", "encoder"), file)
    _create_parts("weight_parts", _owner("weight_parts", "run"))
    op.create_table(
        "vectors",
        _owner("vectors", "dataset"),
        _owner("vectors", "encoder"),
        sa.Column("key", sa.BigInteger(), primary_key=True),
        sa.Column("turn_id", sa.Integer(), _key("vectors", "turn")),
        sa.Column("data", sa.LargeBinary(), nullable=False),
    )
    op.create_index(op.f("ix_vectors_turn_id"), "vectors", ["turn_id"])
    op.add_column("curves", sa.Column("encoder", sa.Text()))


def _key(table: str, kind: str) -> sa.ForeignKey:
    return sa.ForeignKey(f"{kind}s.id", name=op.f(f"fk_{table}_{kind}_id"), ondelete="CASCADE")


def _owner(table: str, kind: str) -> sa.Column:
    return sa.Column(f"{kind}_id", sa.Integer(), _key(table, kind), primary_key=True, autoincrement=False)


def _create_parts(name: str, *keys: sa.Column) -> None:
    position = sa.Column("position", sa.Integer(), primary_key=True)
    op.create_table(name, *keys, position, sa.Column("data", sa.LargeBinary(), nullable=False))
