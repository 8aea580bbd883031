"""Gives the dataset's evidence a table of its own, stores what each run can show, and renames some columns."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    op.execute("ALTER TABLE labels RENAME COLUMN role TO basis")
    _rename_holds()


def _rename_holds() -> None:
    """The table is made anew, so that its constraints and its index have its new name too."""
    owner = sa.ForeignKey("datasets.id", name=op.f("fk_reservations_dataset_id"), ondelete="CASCADE")
    op.create_table(
        "reservations",
        sa.Column("dataset_id", sa.Integer(), owner, primary_key=True),
        sa.Column("annotator", sa.Text(), primary_key=True),
        sa.Column("reservation", sa.Text(), primary_key=True),
        sa.Column("turn_id", sa.Integer(), primary_key=True),
        sa.Column("place", sa.Integer(), nullable=False),
        sa.Column("run", sa.Integer()),
        sa.Column("renewed_at", sa.DateTime(), nullable=False),
    )
    op.create_index(op.f("ix_reservations_turn_id"), "reservations", ["turn_id"])
    op.execute(
        "INSERT INTO reservations SELECT dataset_id, annotator, hand, turn_id, place, run, renewed_at FROM holds"
    )
    op.drop_table("holds")
