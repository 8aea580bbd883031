"""Labelling: intents' details, labels' roles, actions, holds, settings and the learning curve."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("intents", sa.Column("description", sa.Text()))
    op.add_column("intents", sa.Column("digit", sa.Integer()))
    op.add_column("intents", sa.Column("archived", sa.Boolean()))
    op.add_column("intents", sa.Column("merged_intent_id", sa.Integer()))
    earlier = "(SELECT count(*) FROM intents AS o WHERE o.dataset_id = intents.dataset_id AND o.id < intents.id)"
    op.execute(f"UPDATE intents SET digit = ({earlier} + 1) % 10 WHERE {earlier} < 10")
    op.add_column("labels", sa.Column("role", sa.Text()))
    op.add_column("labels", sa.Column("promotes", sa.Boolean()))
    _create(
        "actions",
        ["id"],
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("event", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("annotator", sa.Text(), nullable=False),
        sa.Column("queue", sa.Text(), nullable=False),
        sa.Column("item", sa.Integer()),
        sa.Column("turn_id", sa.Integer()),
        sa.Column("text", sa.Text()),
        sa.Column("before", sa.Text()),
        sa.Column("label_ids", sa.JSON(none_as_null=True)),
        sa.Column("label_mark", sa.Integer()),
        sa.Column("passes", sa.Boolean(), nullable=False),
        sa.Column("stands", sa.Boolean(), nullable=False),
        sa.Column("refusal", sa.Text()),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.UniqueConstraint("event", name=op.f("uq_actions_event")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_actions_turn_id"), "actions", ["turn_id"])
    op.create_index(op.f("ix_actions_dataset_id_queue_annotator"), "actions", ["dataset_id", "queue", "annotator"])
    _create(
        "holds",
        ["dataset_id", "annotator", "hand", "turn_id"],
        sa.Column("annotator", sa.Text(), nullable=False),
        sa.Column("hand", sa.Text(), nullable=False),
        sa.Column("turn_id", sa.Integer(), nullable=False),
        sa.Column("place", sa.Integer(), nullable=False),
        sa.Column("run", sa.Integer()),
        sa.Column("renewed_at", sa.DateTime(), nullable=False),
    )
    op.create_index(op.f("ix_holds_turn_id"), "holds", ["turn_id"])
    _create(
        "labelling_settings",
        ["dataset_id"],
        sa.Column("overlap", sa.Integer(), nullable=False),
        sa.Column("opinions", sa.Integer(), nullable=False),
        sa.Column("retrain_every", sa.Integer(), nullable=False),
    )
    _create(
        "curves",
        ["dataset_id"],
        sa.Column("split", sa.Text(), nullable=False),
        sa.Column("judged_on", sa.Integer(), nullable=False),
        sa.Column("sizes", sa.JSON(), nullable=False),
        sa.Column("accuracies", sa.JSON(), nullable=False),
    )


def _create(name: str, key: list[str], *parts: Any, **options: Any) -> None:
    """A table whose rows belong to a dataset."""
    op.create_table(
        name,
        sa.Column("dataset_id", sa.Integer(), nullable=False),
        *parts,
        sa.PrimaryKeyConstraint(*key, name=op.f(f"pk_{name}")),
        sa.ForeignKeyConstraint(
            ["dataset_id"], ["datasets.id"], name=op.f(f"fk_{name}_dataset_id"), ondelete="CASCADE"
        ),
        **options,
    )
