"""Stores runs, their predictions, and the evidence that an analysis finds."""
