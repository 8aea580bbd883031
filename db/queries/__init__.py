"""Lists, counts and searches samples. Nothing here writes."""
