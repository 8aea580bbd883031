"""The evidence for error kinds, failed behavioural tests, duplicates and saved slices."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

_EVIDENCE: dict[str, sa.types.TypeEngine] = {
    "fair_confidence": sa.Float(),
    "before_intent_id": sa.Integer(),
    "suggested_intent_id": sa.Integer(),
    "suggested_belief": sa.Float(),
    "judged_intent_id": sa.Integer(),
    "doubt": sa.Float(),
    "mended_text": sa.Text(),
    "mended_intent_id": sa.Integer(),
    "familiarity": sa.Float(),
    "rare": sa.Boolean(),
    "neighbours": sa.JSON(none_as_null=True),
    "map_x": sa.Float(),
    "map_y": sa.Float(),
}


def upgrade() -> None:
    for name, kind in _EVIDENCE.items():
        op.add_column("predictions", sa.Column(name, kind))
    _create(
        "failures",
        "run",
        sa.Column("test", sa.Text(), primary_key=True),
        sa.Column("turn_id", sa.Integer(), primary_key=True),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("intent_id", sa.Integer(), nullable=False),
    )
    _create("twins", "turn", sa.Column("first_turn_id", sa.Integer(), nullable=False))
    op.create_index(op.f("ix_twins_first_turn_id"), "twins", ["first_turn_id"])
    _create(
        "slices",
        "dataset",
        sa.Column("name", sa.Text(), primary_key=True),
        sa.Column("filter", sa.JSON(), nullable=False),
        sa.Column("intent_ids", sa.JSON(), nullable=False),
    )


def _create(table: str, owner: str, *columns: sa.Column) -> None:
    key = sa.ForeignKey(f"{owner}s.id", name=op.f(f"fk_{table}_{owner}_id"), ondelete="CASCADE")
    op.create_table(table, sa.Column(f"{owner}_id", sa.Integer(), key, primary_key=True), *columns)
