"""Stores pretrained encoders, and the vectors that they gave."""
