"""Ticks samples in a list, labels them together, and finds more like them."""
