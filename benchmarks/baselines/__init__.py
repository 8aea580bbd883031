"""The models that ours is measured against."""
