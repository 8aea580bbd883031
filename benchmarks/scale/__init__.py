"""Measures the figures of docs/speed.md."""
