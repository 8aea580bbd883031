"""Measures Discover."""
