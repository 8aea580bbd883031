"""Chooses pretrained encoders, and keeps them and their vectors in the workspace."""
