"""Holds the sections of the demo page."""
