"""Reads and writes the files of dialogue platforms, and reads schema-guided corpora."""
