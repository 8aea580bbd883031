"""Loads and runs a trained model, and explains its answers."""
