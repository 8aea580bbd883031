"""Defines the commands that train, run and examine models."""
