"""Measures What is new: how often it speaks of a batch that does not differ, and of one that does."""
