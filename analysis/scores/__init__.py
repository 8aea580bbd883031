"""Computes scores of predictions, and their intervals."""
