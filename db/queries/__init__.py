"""Queries that list, count and search samples. Nothing here writes."""
