"""Adds the groups that Discover finds."""

import sqlalchemy as sa
from alembic import op

revision = "0020"
down_revision = "0019"


def upgrade() -> None:
    op.create_table(
        "discoveries",
        *_part_of("discoveries", "dataset"),
        sa.Column("made_from", sa.JSON(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("dataset_id", name="pk_discoveries"),
    )
    op.create_table(
        "groups",
        sa.Column("id", sa.Integer(), primary_key=True),
        *_part_of("groups", "dataset"),
        sa.Column("place", sa.Integer(), nullable=False),
        sa.Column("phrases", sa.JSON(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("nearest", sa.Integer()),
        sa.Column("labelled_alike", sa.Integer(), nullable=False),
        sa.Column("expected_alike", sa.Float(), nullable=False),
        sa.Column("label_mark", sa.Integer(), nullable=False),
        sa.Column("dismissed_by", sa.Text()),
        sa.Column("dismissed_at", sa.DateTime()),
        sa.Column("bulk_action", sa.Integer()),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_groups_dataset_id", "groups", ["dataset_id"])
    op.create_table(
        "group_samples",
        *_part_of("group_samples", "group"),
        *_part_of("group_samples", "turn"),
        sa.Column("place", sa.Integer(), nullable=False),
        *(sa.Column(name, sa.Boolean(), nullable=False) for name in ("typical", "edge", "by_history", "joined")),
        sa.PrimaryKeyConstraint("group_id", "turn_id", name="pk_group_samples"),
    )
    op.create_index("ix_group_samples_turn_id", "group_samples", ["turn_id"])


def _part_of(table: str, kind: str) -> tuple[sa.Column, sa.ForeignKeyConstraint]:
    key = sa.ForeignKeyConstraint([f"{kind}_id"], [f"{kind}s.id"], f"fk_{table}_{kind}_id", ondelete="CASCADE")
    return sa.Column(f"{kind}_id", sa.Integer(), nullable=False, autoincrement=False), key
