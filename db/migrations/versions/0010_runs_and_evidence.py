"""Gives the dataset's evidence a table of its own, stores what each run can show, and renames some columns."""

import json
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"

_CONTEXT = {"fair_intent_id": sa.Integer, "alone_intent_id": sa.Integer, "gain": sa.Float, "loss": sa.Float}
_MOVED: dict[str, Any] = {"suggested_intent_id": sa.Integer, "suggested_belief": sa.Float}
_MOVED |= {"judged_intent_id": sa.Integer, "doubt": sa.Float, "mended_text": sa.Text, "mended_intent_id": sa.Integer}
_MOVED |= {"familiarity": sa.Float, "rare": sa.Boolean, "map_x": sa.Float, "map_y": sa.Float, "neighbours": sa.JSON}
_runs = sa.table(
    "runs",
    *map(sa.column, ("id", "dataset_id", "active", "label_mark")),
    *(sa.column(name, sa.JSON()) for name in ("about", "capabilities")),
)


def upgrade() -> None:
    op.execute("ALTER TABLE labels RENAME COLUMN role TO basis")
    _rename_holds()
    _store_capabilities()
    _move_evidence()


def _rename_holds() -> None:
    """The table is made anew, so that its constraints and its index have its new name too."""
    op.create_table(
        "reservations",
        _owner("reservations", "dataset"),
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


def _store_capabilities() -> None:
    """They follow from the recipe in the header of each run's model file."""
    op.add_column("runs", sa.Column("capabilities", sa.JSON()))
    part = sa.text("SELECT substr(file, :start, :size) FROM weights WHERE run_id = :id")
    for id in op.get_bind().scalars(sa.text("SELECT run_id FROM weights")).all():
        size = int.from_bytes(op.get_bind().scalar(part, {"start": 1, "size": 8, "id": id}), "little")
        header = json.loads(op.get_bind().scalar(part, {"start": 9, "size": size, "id": id}))
        recipe = json.loads(header["__metadata__"]["gisnn"])["recipe"]
        found = {"history": recipe["history"], "pinyin": bool(recipe["final_size"]) or "syllables" in recipe["grams"]}
        found |= {"gate": recipe["gated"], "gate_follows_topics": recipe["network"] == "default", "explains": True}
        op.execute(_runs.update().where(_runs.c.id == id).values(capabilities=found))


def _move_evidence() -> None:
    """A dataset takes the evidence of its active run or, if that has none, of the newest run that has any."""
    columns = (sa.Column(name, kind()) for name, kind in (_CONTEXT | _MOVED).items())
    op.create_table("evidence", _owner("evidence", "turn"), *columns)
    analyses = op.create_table("analyses", _owner("analyses", "dataset"), sa.Column("state", sa.JSON(), nullable=False))
    known = op.get_bind().execute(sa.select(_runs).order_by(_runs.c.active, _runs.c.id)).all()
    analysed = {run.id: run.about.get("analysed") or {} for run in known}
    sources = [run for key in ("likeness", "evidence_from") for run in known if key in run.about]
    context = ", ".join(f"CASE WHEN suggested_intent_id IS NOT NULL THEN {name} END" for name in _CONTEXT)
    for run in {run.dataset_id: run for run in sources}.values():
        op.execute(
            f"INSERT INTO evidence SELECT turn_id, {context}, {', '.join(_MOVED)} FROM predictions "
            f"WHERE run_id = {run.id} AND turn_id IN (SELECT id FROM turns) "
            "AND (neighbours IS NOT NULL OR suggested_intent_id IS NOT NULL OR map_x IS NOT NULL)"
        )
        marks, first = run.about.get("likeness") or analysed[run.id], run.about.get("evidence_from")
        state = {name: marks[name] for name in ("turn_mark", "edit_mark", "first_edit_mark") if name in marks}
        state |= {name: run.about[name] for name in ("mapped", "weak_slices", "slices_tested") if name in run.about}
        if first:
            state |= {"run": first, "label_mark": analysed.get(first, {}).get("label_mark", run.label_mark)}
        op.execute(analyses.insert().values(dataset_id=run.dataset_id, state=state))
    _drop_moved_columns()


def _drop_moved_columns() -> None:
    """SQLite would write the whole table again for each column dropped, so there it is rebuilt once."""
    with op.batch_alter_table("predictions", table_kwargs={"sqlite_with_rowid": False}) as table:
        for name in _MOVED:
            table.drop_column(name)


def _owner(table: str, kind: str) -> sa.Column:
    key = sa.ForeignKey(f"{kind}s.id", name=op.f(f"fk_{table}_{kind}_id"), ondelete="CASCADE")
    return sa.Column(f"{kind}_id", sa.Integer(), key, primary_key=True, autoincrement=False)
