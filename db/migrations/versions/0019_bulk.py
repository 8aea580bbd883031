"""Adds the record of labelling many samples at once."""

import sqlalchemy as sa
from alembic import op

revision = "0019"
down_revision = "0018"


def upgrade() -> None:
    op.create_table(
        "bulk_actions",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("dataset_id", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["dataset_id"], ["datasets.id"], "fk_bulk_actions_dataset_id", ondelete="CASCADE"),
        sa.Column("event", sa.Text(), nullable=False),
        sa.UniqueConstraint("event", name="uq_bulk_actions_event"),
        sa.Column("annotator", sa.Text(), nullable=False),
        sa.Column("intent", sa.Integer(), nullable=False),
        sa.Column("made_intent", sa.Boolean(), nullable=False),
        sa.Column("own_labels", sa.JSON(), nullable=False),
        sa.Column("test_turns", sa.JSON(), nullable=False),
        sa.Column("left_out", sa.JSON(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("undone_at", sa.DateTime()),
        sqlite_autoincrement=True,
    )
