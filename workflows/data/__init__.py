"""Moves dialogues into and out of a workspace, and changes datasets and their intents."""
