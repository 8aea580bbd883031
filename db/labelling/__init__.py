"""Stores the label log, the queues, and what annotators do on the Label page."""
