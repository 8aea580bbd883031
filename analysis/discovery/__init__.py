"""Groups the samples that fit no intent."""
