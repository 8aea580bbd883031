"""Holds the pages, one to a file. What they share is in `views`."""
