"""Serves the Label page, and retrains as labels arrive."""
