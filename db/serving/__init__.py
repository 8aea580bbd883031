"""Stores which run is served, and the cases that it must pass."""
