"""Adds a run's answers for the user turns that are only history. A run of an earlier release has none."""

import sqlalchemy as sa
from alembic import op

revision = "0022"
down_revision = "0021"


def upgrade() -> None:
    run = sa.ForeignKey("runs.id", name=op.f("fk_history_answers_run_id"), ondelete="CASCADE")
    op.create_table(
        "history_answers",
        sa.Column("run_id", sa.Integer(), run, primary_key=True, autoincrement=False),
        sa.Column("turn_id", sa.Integer(), primary_key=True),
        sa.Column("intent_id", sa.Integer(), nullable=False),
        sqlite_with_rowid=False,
    )
