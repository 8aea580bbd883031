"""Stores datasets and what they hold: dialogues, intents, the record of imports, name lists, pins and slices."""
