"""Holds what the pages share."""
