"""Adds the table of how imports differ from what came before them."""

import sqlalchemy as sa
from alembic import op

revision = "0021"
down_revision = "0020"


def upgrade() -> None:
    op.create_table(
        "news",
        sa.Column("import_id", sa.Integer(), nullable=False, autoincrement=False),
        sa.ForeignKeyConstraint(["import_id"], ["imports.id"], "fk_news_import_id", ondelete="CASCADE"),
        sa.Column("found", sa.JSON(none_as_null=True)),
        sa.Column("dismissed", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("import_id", name="pk_news"),
    )
