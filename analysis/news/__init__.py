"""Finds how the samples of an import differ from those that came before, by more than chance."""
