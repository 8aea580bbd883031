"""Reads what a speech recogniser leaves beside a turn's text: the clip that it heard, and its other readings."""
