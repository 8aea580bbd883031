"""Holds the views of the Errors page. Each draws a summary whose parts, when picked, narrow the list below it."""
