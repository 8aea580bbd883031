"""Holds the parts of the Models page."""
