"""Finds and draws the stories of the demo and the report."""
