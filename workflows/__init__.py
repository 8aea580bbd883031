"""What a user does. Pages and commands both call these. None imports torch until it needs a model."""
