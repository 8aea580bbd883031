"""Browsers' names, and keys for queues that do not depend on how a queue is printed."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.create_table(
        "browsers",
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("key", name=op.f("pk_browsers")),
    )
    # A key was the queue's name and a hash of 12 digits. A filtered list's cannot be traced back to its filter.
    name = "substr(queue, 1, length(queue) - 13)"
    dialogue = "SELECT d.name FROM dialogues AS d JOIN turns AS t ON t.dialogue_id = d.id WHERE t.id = actions.item"
    op.execute(
        f"UPDATE actions SET queue = CASE WHEN {name} IN ('flagged', 'disagreements') THEN {name} "
        f"WHEN {name} = 'dialogue' THEN coalesce('dialogue-' || ({dialogue}), queue) "
        f"WHEN {name} = 'filter' THEN queue ELSE {name} || '-review' END WHERE length(queue) > 13"
    )
