"""Checks our exports against the real tools. It is not part of the ordinary tests."""
