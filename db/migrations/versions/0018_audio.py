"""Adds clips. Earlier releases kept a turn's `audio` and `nbest` in its metadata, where they stay."""

import sqlalchemy as sa
from alembic import op

revision = "0018"
down_revision = "0017"


def upgrade() -> None:
    _create(
        "clips",
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("content_type", sa.Text(), nullable=False),
        sa.Column("decoded", sa.Boolean(), nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.UniqueConstraint("digest", name=op.f("uq_clips_digest")),
    )
    clip = sa.ForeignKey("clips.id", name=op.f("fk_turn_clips_clip_id"))
    _create(
        "turn_clips",
        _turn("turn_clips"),
        sa.Column("clip_id", sa.Integer(), clip, nullable=False),
        sa.Column("import_id", sa.Integer()),
    )
    _create(
        "audio_keys",
        _turn("audio_keys"),
        sa.Column("import_id", sa.Integer()),
        sa.Column("given", sa.JSON(), nullable=False),
    )
    for column in ("turn_id", "clip_id", "import_id"):
        op.create_index(op.f(f"ix_turn_clips_{column}"), "turn_clips", [column])
    op.create_index(op.f("ix_audio_keys_turn_id"), "audio_keys", ["turn_id"])


def _create(name: str, *items: sa.schema.SchemaItem) -> None:
    op.create_table(name, sa.Column("id", sa.Integer(), primary_key=True), *items, sqlite_autoincrement=True)


def _turn(table: str) -> sa.Column:
    key = sa.ForeignKey("turns.id", name=op.f(f"fk_{table}_turn_id"), ondelete="CASCADE")
    return sa.Column("turn_id", sa.Integer(), key, nullable=False)
