"""Fits and cross-validates the default model's n-gram path by itself, quickly and without torch."""
