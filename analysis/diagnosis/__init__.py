"""Gathers evidence about errors, labels and splits."""
