"""Handles collections of dialogues: their arrays, splits, copies and topics, and the public ones."""
