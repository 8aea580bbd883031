"""Adds the plans of fixes, with the samples that each fix works on and aims at."""

import sqlalchemy as sa
from alembic import op

revision = "0014"
down_revision = "0013"


def upgrade() -> None:
    op.create_table(
        "plans",
        sa.Column("id", sa.Integer(), primary_key=True),
        _owner("plans", "dataset", "datasets.id"),
        sa.Column("run_id", sa.Integer(), nullable=False),
        sa.Column("made_from", sa.JSON(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "fixes",
        sa.Column("id", sa.Integer(), primary_key=True),
        _owner("fixes", "plan", "plans.id"),
        sa.Column("intent_ids", sa.JSON(), nullable=False),
        sa.Column("proposal", sa.JSON(), nullable=False),
        sa.Column("applied_at", sa.DateTime()),
        sa.Column("applied_by", sa.Text()),
        sa.Column("applied", sa.JSON(none_as_null=True)),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_fixes_plan_id"), "fixes", ["plan_id"])
    op.create_table(
        "fix_samples",
        _owner("fix_samples", "fix", "fixes.id", primary_key=True),
        sa.Column("is_work", sa.Boolean(), primary_key=True),
        _owner("fix_samples", "turn", "turns.id", primary_key=True),
        sa.Column("intent_id", sa.Integer()),
        sa.Column("new_intent_id", sa.Integer()),
    )
    op.create_index(op.f("ix_fix_samples_turn_id"), "fix_samples", ["turn_id"])


def _owner(table: str, kind: str, target: str, *, primary_key: bool = False) -> sa.Column:
    key = sa.ForeignKey(target, name=op.f(f"fk_{table}_{kind}_id"), ondelete="CASCADE")
    return sa.Column(f"{kind}_id", sa.Integer(), key, nullable=False, primary_key=primary_key, autoincrement=False)
