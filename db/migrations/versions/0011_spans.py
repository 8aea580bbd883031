"""Adds slots, the log of spans, each turn's current spans, and predicted spans."""

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    op.create_table("slots", _owner("slots", "dataset", "datasets.id"), sa.Column("name", sa.Text(), primary_key=True))
    op.create_table(
        "span_log",
        sa.Column("id", sa.Integer(), primary_key=True),
        _owner("span_log", "turn", "turns.id", primary_key=False),
        sa.Column("text", sa.Text()),
        sa.Column("spans", sa.JSON(none_as_null=True)),
        sa.Column("undoes", sa.Integer()),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("annotator", sa.Text()),
        sa.Column("import_id", sa.Integer()),
        sa.Column("created_at", sa.DateTime()),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_span_log_turn_id"), "span_log", ["turn_id"])
    op.create_table("annotations", _owner("annotations", "turn", "turns.id"), sqlite_with_rowid=False)
    _create_spans("spans", _owner("spans", "turn", "annotations.turn_id"))
    turn = sa.Column("turn_id", sa.Integer(), primary_key=True)
    _create_spans("predicted_spans", _owner("predicted_spans", "run", "runs.id"), turn)
    op.add_column("actions", sa.Column("span_entry", sa.Integer()))
    _keep_log()


def _owner(table: str, kind: str, target: str, *, primary_key: bool = True) -> sa.Column:
    key = sa.ForeignKey(target, name=op.f(f"fk_{table}_{kind}_id"), ondelete="CASCADE")
    return sa.Column(f"{kind}_id", sa.Integer(), key, nullable=False, primary_key=primary_key, autoincrement=False)


def _create_spans(name: str, *keys: sa.Column) -> None:
    op.create_table(
        name,
        *keys,
        sa.Column("start", sa.Integer(), primary_key=True),
        sa.Column("end", sa.Integer(), nullable=False),
        sa.Column("slot", sa.Text(), nullable=False),
        sa.Column("value", sa.Text()),
        sqlite_with_rowid=False,
    )


def _keep_log() -> None:
    if op.get_bind().dialect.name == "postgresql":
        op.execute(
            "CREATE TRIGGER spans_kept BEFORE UPDATE OR DELETE ON span_log FOR EACH ROW EXECUTE FUNCTION keep_labels()"
        )
        return
    refuse = "BEGIN SELECT RAISE(ABORT, 'the span log is append-only'); END"
    op.execute(f"CREATE TRIGGER span_log_no_update BEFORE UPDATE ON span_log {refuse}")
    turn_exists = "WHEN EXISTS (SELECT 1 FROM turns WHERE id = OLD.turn_id)"
    op.execute(f"CREATE TRIGGER span_log_no_delete BEFORE DELETE ON span_log {turn_exists} {refuse}")
