"""Reads why samples are hard, and words it. Nothing here writes."""
