"""Finds the groups of samples that may be a new intent, and turns them into intents."""
