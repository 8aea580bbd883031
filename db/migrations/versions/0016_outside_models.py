"""Lets a prediction lack a confidence, and keep the name that an outside model gave."""

import sqlalchemy as sa
from alembic import op

revision = "0016"
down_revision = "0015"


def upgrade() -> None:
    with op.batch_alter_table("predictions", table_kwargs={"sqlite_with_rowid": False}) as table:
        table.alter_column("confidence", existing_type=sa.Float(), nullable=True)
        table.add_column(sa.Column("output", sa.Integer()))
        table.add_column(sa.Column("alone_output", sa.Integer()))
