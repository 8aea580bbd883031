"""Runs, their predictions, and the evidence that an analysis stores."""
