"""Reads what an import is compared by, and keeps what the comparison found."""
