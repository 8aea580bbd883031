"""Files with a turn in each row or flat record."""
