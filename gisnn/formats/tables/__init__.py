"""Reads and writes files that have a turn in each row or flat record."""
