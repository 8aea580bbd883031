"""Reads what a dataset can be searched and sliced by, its metadata above all. Nothing here writes."""
