"""What a workspace holds, for comparing one with another."""

from importlib import import_module
from pathlib import Path

from sqlalchemy import select

from db.schema.base import metadata

FIXTURES = Path(__file__).with_name("fixtures")

for path in (Path(__file__).parents[1] / "db/schema").glob("[a-z]*.py"):
    import_module(f"db.schema.{path.stem}")


def contents(store, *, besides=()):
    """Every row, by table. The workspace's own record is left out."""
    with store.read() as connection:
        return {
            table.name: sorted(connection.execute(select(table)).all(), key=repr)
            for table in metadata.sorted_tables
            if table.name not in ("workspace", *besides)
        }
