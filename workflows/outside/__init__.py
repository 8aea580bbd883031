"""Makes runs of models that were not trained here, and keeps their answers."""
