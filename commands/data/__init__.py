"""Defines the commands about dialogues, labels, intents and names."""
