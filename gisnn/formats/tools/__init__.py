"""Reads and writes the files of annotation tools, dialogue platforms and public corpora."""
