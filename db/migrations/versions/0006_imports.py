"""Imports, and what a dialogue is recognised by."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.add_column("dialogues", sa.Column("extended", sa.Boolean()))
    extended = sa.text("extended IS NOT NULL")
    op.create_index(
        "ix_dialogues_extended", "dialogues", ["dataset_id"], sqlite_where=extended, postgresql_where=extended
    )
