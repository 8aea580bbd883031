"""Plans of fixes, and the fixes that were taken up."""

revision = "0014"
down_revision = "0013"


def upgrade() -> None:
    pass
