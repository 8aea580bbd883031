"""Holds the parts of the Data page that import files."""
