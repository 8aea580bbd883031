"""Holds the filter, the list of samples and the open sample, which Explore shares with Errors."""
