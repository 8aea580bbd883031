"""Holds the commands, by subject. They parse, call `workflows` and print."""
