"""Runs of models that were not trained here."""

revision = "0016"
down_revision = "0015"


def upgrade() -> None:
    pass
