"""Adds the served run, the guard's verdicts and must-pass cases. Each dataset's active run becomes its served one."""

import sqlalchemy as sa
from alembic import op

revision = "0017"
down_revision = "0016"


def upgrade() -> None:
    op.create_table(
        "servings",
        sa.Column("id", sa.Integer(), primary_key=True),
        *_part_of("servings", "dataset"),
        *_part_of("servings", "run"),
        sa.Column("chosen", sa.Boolean(), nullable=False),
        sa.Column("best_run", sa.Integer(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "verdicts",
        *_part_of("verdicts", "run"),
        sa.Column("outcome", sa.Text(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("run_id", name="pk_verdicts"),
    )
    op.create_table(
        "cases",
        sa.Column("id", sa.Integer(), primary_key=True),
        *_part_of("cases", "dataset"),
        sa.Column("turns", sa.JSON(), nullable=False),
        sa.Column("intent_id", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(
            ["intent_id"], ["intents.id"], "fk_cases_intent_id", deferrable=True, initially="DEFERRED"
        ),
        sa.Column("turn_id", sa.Integer()),
        sa.Column("from_test", sa.Boolean(), nullable=False),
        sqlite_autoincrement=True,
    )
    op.execute(
        "INSERT INTO servings (dataset_id, run_id, chosen, best_run, created_at) "
        "SELECT dataset_id, id, false, id, created_at FROM runs WHERE active ORDER BY id"
    )


def _part_of(table: str, kind: str) -> tuple[sa.Column, sa.ForeignKeyConstraint]:
    key = sa.ForeignKeyConstraint([f"{kind}_id"], [f"{kind}s.id"], f"fk_{table}_{kind}_id", ondelete="CASCADE")
    return sa.Column(f"{kind}_id", sa.Integer(), nullable=False, autoincrement=False), key
