"""Chooses which samples to label next, and measures how far annotators agree."""
