"""Ids for slices, the record of changed turns, and the end of inherited out-of-fold answers."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    _number_slices()
    _record_edits()
    _revise_retrained_runs()


def _number_slices() -> None:
    """Gives each slice an id, by which addresses and labelling queues refer to it."""
    kept: list[tuple[str, sa.types.TypeEngine]] = [("dataset_id", sa.Integer()), ("name", sa.Text())]
    kept += [("filter", sa.JSON()), ("intent_ids", sa.JSON())]
    old = sa.table("slices", *(sa.column(*column) for column in kept))
    rows = [dict(row) for row in op.get_bind().execute(sa.select(old).order_by(old.c.name)).mappings()]
    op.drop_table("slices")
    new = op.create_table(
        "slices",
        sa.Column("id", sa.Integer(), primary_key=True),
        *(sa.Column(*column, nullable=False) for column in kept),
        sa.ForeignKeyConstraint(["dataset_id"], ["datasets.id"], op.f("fk_slices_dataset_id"), ondelete="CASCADE"),
        sa.UniqueConstraint("dataset_id", "name", name=op.f("uq_slices_dataset_id_name")),
        sqlite_autoincrement=True,
    )
    op.bulk_insert(new, rows)


def _record_edits() -> None:
    """A mended turn that the active run has no evidence for counts as changed since the analysis."""
    owner = sa.ForeignKey("datasets.id", name=op.f("fk_edits_dataset_id"), ondelete="CASCADE")
    op.create_table(
        "edits",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("dataset_id", sa.Integer(), owner, nullable=False),
        sa.Column("turn_id", sa.Integer()),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_edits_dataset_id_id"), "edits", ["dataset_id", "id"])
    op.execute(
        "INSERT INTO edits (dataset_id, turn_id) SELECT DISTINCT a.dataset_id, a.turn_id FROM actions a "
        "JOIN runs r ON r.dataset_id = a.dataset_id AND r.active "
        "LEFT JOIN predictions p ON p.run_id = r.id AND p.turn_id = a.turn_id "
        "WHERE a.kind = 'mend' AND a.refusal IS NULL AND p.familiarity IS NULL"
    )


def _revise_retrained_runs() -> None:
    """A run that inherited an analysis gets its weak slices too, and loses its out-of-fold answers."""
    runs = sa.table("runs", sa.column("id"), sa.column("about", sa.JSON()))
    predictions = sa.table("predictions", sa.column("run_id"), sa.column("fair_confidence"))
    known: dict[int, dict] = dict(op.get_bind().execute(sa.select(runs)).all())
    for id, about in known.items():
        if about.get("evidence_from", id) != id:
            source = known.get(about["evidence_from"], {})
            found = {name: source[name] for name in ("weak_slices", "slices_tested") if name in source}
            op.execute(runs.update().where(runs.c.id == id).values(about=found | about))
            op.execute(predictions.update().where(predictions.c.run_id == id).values(fair_confidence=None))
