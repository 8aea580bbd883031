"""Topics and display names of intents."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.add_column("intents", sa.Column("topic", sa.Text()))
    op.add_column("intents", sa.Column("display_names", sa.JSON(none_as_null=True)))
