"""This is the workspace database. All SQL and every transaction is here."""
