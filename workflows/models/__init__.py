"""Trains, loads, scores and compares runs."""
