"""Alembic's entry point. `db.workspace.migrating` supplies the connection and the transaction."""

from alembic import context

context.configure(connection=context.config.attributes["connection"], version_table="gisnn_version")
context.run_migrations()
