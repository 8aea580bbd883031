"""Evidence of the causes of errors."""

import sqlalchemy as sa
from alembic import op

revision = "0013"
down_revision = "0012"

_NUMBERS = (
    "earlier_turn_id",
    "earlier_intent_id",
    "context_intent_id",
    "misleading_intent_id",
    "witness_turn_id",
    "second_witness_turn_id",
    "cued_intent_id",
    "word_intent_id",
    "phrase_intent_id",
    "name_part_intent_id",
    "scarce_intent_id",
    "overlap_intent_id",
    "second_overlap_intent_id",
)


def upgrade() -> None:
    for name in _NUMBERS:
        op.add_column("evidence", sa.Column(name, sa.Integer()))
    for name in ("word", "phrase", "name_part", "new_name", "meant_name", "unseen"):
        op.add_column("evidence", sa.Column(name, sa.Text()))
    op.add_column("evidence", sa.Column("figures", sa.JSON(none_as_null=True)))
    op.create_table(
        "analysis_arrays",
        sa.Column("dataset_id", sa.Integer(), nullable=False),
        sa.Column("part", sa.Text(), nullable=False),
        sa.Column("content", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["dataset_id"], ["datasets.id"], "fk_analysis_arrays_dataset_id", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("dataset_id", "part", name="pk_analysis_arrays"),
    )
