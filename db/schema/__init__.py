"""Defines the tables, by subject. A change here needs a migration in `db/migrations/versions`."""
