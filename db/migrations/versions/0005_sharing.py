"""Accounts, the workspace's own record, an index of unlabelled texts, and an append-only label log on PostgreSQL."""

import secrets

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

_FIRST_WORDS = (
    "substr(replace(replace(replace(lower(rtrim(text, '。？！，、~～….?!, 吧啊呀呢嘛哦啦')), "
    "'，', ''), ',', ''), ' ', ''), 1, 100)"
)
# Until now a history turn that had become a sample could lie before a run's mark, and have no prediction.
_FIRST_UNSCORED = """
UPDATE runs SET turn_mark = coalesce((
    SELECT min(t.id - t.position - 1) FROM turns AS t
    WHERE t.dataset_id = runs.dataset_id AND t.id <= runs.turn_mark AND t.target AND t.speaker = 'user'
    AND NOT EXISTS (SELECT 1 FROM predictions AS p WHERE p.run_id = runs.id AND p.turn_id = t.id)
), turn_mark)
"""
_GUARD = """
CREATE FUNCTION keep_labels() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF TG_OP = 'UPDATE' OR EXISTS (SELECT 1 FROM turns WHERE id = OLD.turn_id) THEN
        RAISE integrity_constraint_violation USING MESSAGE = 'the label log is append-only';
    END IF;
    RETURN OLD;
END $$
"""


def upgrade() -> None:
    names = ("secret", "edition", "revision")
    workspace = op.create_table("workspace", *(sa.Column(name, sa.Text(), nullable=False) for name in names))
    op.bulk_insert(workspace, [{name: secrets.token_hex() for name in names}])
    op.create_table(
        "accounts",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("role", sa.Text(), nullable=False),
        sa.Column("password_hash", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_accounts")),
        sa.UniqueConstraint("name", name=op.f("uq_accounts_name")),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "tokens",
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("account_id", sa.Integer(), nullable=False),
        sa.Column("expires_at", sa.DateTime()),
        sa.PrimaryKeyConstraint("digest", name=op.f("pk_tokens")),
        sa.ForeignKeyConstraint(["account_id"], ["accounts.id"], name=op.f("fk_tokens_account_id"), ondelete="CASCADE"),
    )
    op.create_index(
        "ix_turns_first_words",
        "turns",
        [sa.text(_FIRST_WORDS)],
        sqlite_where=sa.text("intent_id IS NULL AND target = 1"),
        postgresql_where=sa.text("intent_id IS NULL AND target"),
    )
    op.execute(_FIRST_UNSCORED)
    if op.get_bind().dialect.name == "postgresql":
        op.execute(_GUARD)
        op.execute(
            "CREATE TRIGGER labels_kept BEFORE UPDATE OR DELETE ON labels FOR EACH ROW EXECUTE FUNCTION keep_labels()"
        )
