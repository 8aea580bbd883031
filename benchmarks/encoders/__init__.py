"""Measures the default model over a pretrained encoder."""
