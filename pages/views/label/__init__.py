"""Holds the sections of the Label page."""
