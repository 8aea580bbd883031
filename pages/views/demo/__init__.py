"""The sections of the demo page."""
