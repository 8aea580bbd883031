"""Measures the accuracy and the speed of the models."""
