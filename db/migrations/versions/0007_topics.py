"""Topics and display names of intents."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.add_column("intents", sa.Column("topic", sa.Text()))
    op.add_column("intents", sa.Column("display_names", sa.JSON(none_as_null=True)))
    op.create_table(
        "topics",
        sa.Column("dataset_id", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("display_names", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(["dataset_id"], ["datasets.id"], "fk_topics_dataset_id", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("dataset_id", "name", name="pk_topics"),
    )
